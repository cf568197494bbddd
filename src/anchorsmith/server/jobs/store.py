"""Jobs, as the front sees them."""

import hashlib
import json
from collections.abc import Callable

from google.rpc import code_pb2

from anchorsmith import v1
from anchorsmith.errors import InputError, Reason, ServiceError
from anchorsmith.server.jobs.connection import Database, key
from anchorsmith.server.jobs.unit import Unit, parse_units
from anchorsmith.server.settings import Settings


class JobStore:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._redis, self._settings = database, database.redis, settings

    def create(
        self, job: v1.Job, roots: list[str] | None = None, request_id: str = ""
    ) -> tuple[str, list[Unit]]:
        """The name of the job, which is an earlier one if the request is a repeat, and the units
        that the caller must publish. `roots` narrows what the workers may read for it."""
        settings = self._settings
        asked = v1.Job()
        asked.MergeFrom(job)
        for field in ("name", "create_time", "resolved_spec"):
            asked.ClearField(field)
        full = self._database.is_full(settings.redis_bytes)
        name, units = self._database.step(
            "create",
            job=job.name,
            job_message=job.SerializeToString(),
            roots=json.dumps(roots),
            request_id=request_id or job.name,
            request_hash=hashlib.sha256(asked.SerializeToString(deterministic=True)).hexdigest(),
            timeout_ms=job.timeout.ToMilliseconds(),
            most_active=0 if full else settings.max_active_jobs,
        )
        if name == b"REQUEST_ID_REUSED":
            message = f"the request_id {request_id!r} was already used for a different request"
            raise InputError(Reason.REQUEST_ID_REUSED, message)
        if name == b"BUSY":
            busy = f"the project has {settings.max_active_jobs:,} unfinished jobs; try again later"
            raise ServiceError(Reason.BUSY, FULL if full else busy)
        return name.decode(), parse_units(units)

    def get(self, name: str) -> v1.Job:
        job = _job(self._record(name))
        if job.result_name:
            if not (result := self._redis.get(key("result", job.result_name))):
                raise InputError(Reason.NOT_FOUND, f"the result of {name} was deleted; fit again")
            job.result.MergeFromString(result)
        elif job.state == v1.Job.SUCCEEDED:
            job.MergeFromString(self._redis.get(key("outcome", name)) or b"")
        return job

    def page(
        self, project: str, size: int, token: str, wanted: Callable[[v1.Job], bool]
    ) -> tuple[list[v1.Job], str]:
        def fetch(job_names: list[str]) -> list[v1.Job | None]:
            with self._redis.pipeline(transaction=False) as batch:
                for name in job_names:
                    batch.hgetall(key("job", name))
                jobs = [_job(record) if record else None for record in batch.execute()]
            return [job if job and wanted(job) else None for job in jobs]

        return self._database.page(key("jobs", project), size, token, fetch)

    def cancel(self, name: str) -> None:
        self._database.step("cancel", job=name)

    def delete(self, name: str) -> None:
        self._record(name)
        self._database.step("delete_job", job=name)

    def sweep(self) -> list[Unit]:
        """Enforce deadlines, expiry and leases. Returns the units that should have a message."""
        settings = self._settings
        budget = 0 if self._database.is_full(settings.redis_bytes) else settings.kept_boxes_bytes
        return parse_units(
            self._database.step(
                "sweep", job_ms=round(settings.job_seconds * 1000), objects_budget_bytes=budget
            )
        )

    def _record(self, name: str) -> dict[bytes, bytes]:
        record: dict[bytes, bytes] = self._redis.hgetall(key("job", name))
        if not record:
            raise InputError(Reason.NOT_FOUND, f"there is no job {name}; finished ones expire")
        return record


FULL = "the service's Redis is nearly full; try again later, or delete results"


def _job(record: dict[bytes, bytes]) -> v1.Job:
    job = v1.Job.FromString(record[b"created"])
    job.MergeFrom(v1.Job(state=record[b"state"].decode(), revision=int(record[b"revision"])))
    job.update_time.FromMilliseconds(int(record[b"updated"]))
    job.progress.stage = int(record[b"stage"])  # type: ignore[assignment]
    job.progress.done, job.progress.total = int(record[b"done"]), int(record[b"total"])
    job.result_name = record.get(b"result", b"").decode()
    job.cache_hit = record.get(b"cache_hit") == b"1"
    if b"objects" in record:
        reuse = job.progress.reuse
        reuse.objects, reuse.reused = int(record[b"objects"]), int(record[b"reused"])
    if b"best" in record:
        job.progress.best_score = float(record[b"best"])
    if b"reason" in record:
        reason = Reason(record[b"reason"].decode())
        job.error.code = code_pb2.Code.Value(reason.status)
        job.error.reason, job.error.message = reason, record[b"message"].decode()
    return job
