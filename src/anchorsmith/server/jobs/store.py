"""Jobs, as the front sees them."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

from google.rpc import code_pb2

from anchorsmith import v1
from anchorsmith.errors import InputError, Reason, ServiceError
from anchorsmith.server.jobs import budget
from anchorsmith.server.jobs.database import RELEASE, Database, key
from anchorsmith.server.jobs.pages import page
from anchorsmith.server.settings import Settings
from anchorsmith.spec import names


class JobStore:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._redis, self._settings = database, database.redis, settings

    def create(
        self, job: v1.Job, roots: list[str] | None = None, request_id: str = ""
    ) -> tuple[str, int]:
        """The name of the job, which is an earlier one if the request is a repeat, and the number
        of workers to wake. `roots` narrows what the workers may read for it."""
        settings = self._settings
        asked = v1.Job()
        asked.MergeFrom(job)
        for field in ("name", "create_time", "resolved_spec", "creator"):
            asked.ClearField(field)
        memory = self._database.memory(settings.redis_bytes)
        allowed = budget.budget_bytes(settings, memory)
        name, detail = self._database.step(
            "create",
            job=job.name,
            job_message=job.SerializeToString(),
            release=RELEASE,
            roots=json.dumps(roots),
            upload=job.upload,
            request_id=request_id or job.name,
            request_hash=hashlib.sha256(asked.SerializeToString(deterministic=True)).hexdigest(),
            timeout_ms=job.timeout.ToMilliseconds(),
            most_active=0 if memory.is_full else settings.max_active_jobs,
            budget_bytes=allowed,
        )
        if name == b"REQUEST_ID_REUSED":
            message = f"the request_id {request_id!r} was already used for a different request"
            raise InputError(Reason.REQUEST_ID_REUSED, message)
        if name == b"BUSY":
            busy = f"the project has {settings.max_active_jobs:,} unfinished jobs; try again later"
            raise ServiceError(Reason.BUSY, budget.FULL if memory.is_full else busy)
        if name == b"OVER_BUDGET":
            raise budget.refusal(names.project_of(job.name), allowed, detail)
        return name.decode(), detail

    def get(self, name: str) -> v1.Job:
        job = _job(self._record(name))
        if job.state != v1.Job.SUCCEEDED:
            return job
        stored = key("result", job.result_name) if job.result_name else key("outcome", name)
        data = self._database.replicated(lambda client: client.get(stored))
        if data is None:
            # A failover since the first read can have taken the job back to an earlier state.
            if (job := _job(self._record(name))).state != v1.Job.SUCCEEDED:
                return job
            raise InputError(Reason.NOT_FOUND, f"the result of {name} was deleted; fit again")
        (job.result if job.result_name else job).MergeFromString(data)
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

        def weigh(pipeline: Any, name: str) -> None:
            pipeline.hstrlen(key("job", name), "created")

        return page(self._redis, key("jobs", project), size, token, weigh, fetch)

    def cancel(self, name: str) -> None:
        self._database.step("cancel", job=name)

    def delete(self, name: str) -> None:
        self._record(name)
        self._database.step("delete_job", job=name)

    def sweep(self) -> tuple[int, list[str]]:
        """Enforce deadlines, expiry and leases. Returns the number of workers to wake, and the
        jobs whose worker was lost."""
        settings = self._settings
        is_full = self._database.memory(settings.redis_bytes).is_full
        wake_ups, lost = self._database.step(
            "sweep",
            job_ms=round(settings.job_seconds * 1000),
            objects_budget_bytes=0 if is_full else settings.kept_boxes_bytes,
        )
        return wake_ups, [job.decode() for job in lost]

    def _record(self, name: str) -> dict[bytes, bytes]:
        record: dict[bytes, bytes] = self._redis.hgetall(key("job", name))
        if not record:
            raise InputError(Reason.NOT_FOUND, f"there is no job {name}; finished ones expire")
        return record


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
