"""Turns the hash that Redis holds for a job into a `Job`, and logs a job's end."""

import json
import logging
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp
from google.rpc import code_pb2

from anchorsmith import v1
from anchorsmith.errors import Reason, ServiceError, error_for
from anchorsmith.jobstore.database import Database, key
from anchorsmith.results.history import history_line

log = logging.getLogger(__name__)


def to_job(record: dict[bytes, bytes]) -> v1.Job:
    """The job without its outcome, unless that is an error."""
    job = v1.Job.FromString(record[b"created"])
    job.MergeFrom(v1.Job(state=record[b"state"].decode(), revision=int(record[b"revision"])))
    job.update_time.FromMilliseconds(int(record[b"updated"]))
    job.progress.stage = int(record[b"stage"])  # type: ignore[assignment]
    job.progress.done = int(record[b"done"])
    job.progress.total = int(record[b"total"])
    job.result_name = record.get(b"result", b"").decode()
    job.cache_hit = record.get(b"cache_hit") == b"1"
    job.obstacle = record.get(b"obstacle", b"").decode()
    if b"objects" in record:
        job.progress.reuse.objects = int(record[b"objects"])
        job.progress.reuse.reused = int(record[b"reused"])
    if b"best" in record:
        job.progress.best_score = float(record[b"best"])
    if b"reason" in record:
        reason = Reason(record[b"reason"].decode())
        job.error.code = code_pb2.Code.Value(reason.status)
        job.error.reason = reason
        job.error.message = record[b"message"].decode()
    for stage in json.loads(record.get(b"stages", "[]")):
        job.stages.add(**_with_timestamps(stage))
    for setback in json.loads(record.get(b"setbacks", "[]")):
        job.setbacks.add(**_with_timestamps(setback))
    return job


def _with_timestamps(fields: dict[str, Any]) -> dict[str, Any]:
    """`lua/history.lua` names its fields as the messages do, and gives times in milliseconds."""
    for name, value in fields.items():
        if name.endswith("time"):
            fields[name] = Timestamp(seconds=value // 1000, nanos=value % 1000 * 10**6)
    return fields


def log_end(database: Database, name: str) -> None:
    """A failure that an operator may have to mend is a warning. One of the user's data is not."""
    if not (record := database.redis.hgetall(key("job", name))):
        return
    job = to_job(record)
    level = logging.INFO
    if job.state == v1.Job.FAILED:
        error = error_for(job.error.reason, job.error.message)
        message = f"failed with {error.reason}: {error}"
        if isinstance(error, ServiceError) or error.reason == Reason.STORAGE_DENIED:
            level = logging.WARNING
    elif job.state == v1.Job.CANCELLED:
        message = "cancelled"
    else:
        message = "done from the cache" if job.cache_hit else "done"
    log.log(level, "%s", message, extra={"job": name, "history": history_line(job)})
