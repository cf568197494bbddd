"""Jobs, as the front sees them."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from anchorsmith import v1
from anchorsmith.errors import InputError, Reason, ServiceError
from anchorsmith.server.jobs import budget
from anchorsmith.server.jobs.database import key
from anchorsmith.server.jobs.ledger import Ledger
from anchorsmith.server.jobs.pages import page
from anchorsmith.server.jobs.records import to_job
from anchorsmith.server.jobs.routing import Route, needs_of, read_fleet
from anchorsmith.server.settings import Settings
from anchorsmith.spec import names
from anchorsmith.storage.roots import Roots


class JobStore:
    def __init__(self, ledger: Ledger, settings: Settings) -> None:
        self._ledger = ledger
        self._database = ledger.database
        self._redis = ledger.database.redis
        self._settings = settings

    def create(self, job: v1.Job, roots: list[str] | None = None, request_id: str = "") -> str:
        """Returns the job's name, which is an earlier job's if the request is a repeat.

        `roots` narrows what the workers may read for it.
        """
        settings = self._settings
        asked = v1.Job()
        asked.MergeFrom(job)
        for field in ("name", "create_time", "resolved_spec", "creator"):
            asked.ClearField(field)
        memory = self._database.memory(settings.redis_bytes)
        allowed = budget.budget_bytes(settings, memory)
        first_route = Route(needs_of(job, roots), Roots(settings.root_list).home)
        name, *usage = self._ledger.step(
            "create",
            job=job.name,
            job_message=job.SerializeToString(),
            route=asdict(read_fleet(self._database).route(first_route)),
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
            raise budget.refusal(names.project_of(job.name), allowed, *usage)
        return str(name.decode())

    def get(self, name: str) -> v1.Job:
        job = to_job(self._record(name))
        if job.state != v1.Job.SUCCEEDED:
            return job
        stored = key("result", job.result_name) if job.result_name else key("outcome", name)
        data = self._database.replicated(lambda client: client.get(stored))
        if data is None:
            # A failover since the first read can have taken the job back to an earlier state.
            if (job := to_job(self._record(name))).state != v1.Job.SUCCEEDED:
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
                jobs = [to_job(record) if record else None for record in batch.execute()]
            return [job if job and wanted(job) else None for job in jobs]

        def weigh(pipeline: Any, name: str) -> None:
            pipeline.hstrlen(key("job", name), "created")

        return page(self._redis, key("jobs", project), size, token, weigh, fetch)

    def cancel(self, name: str) -> None:
        self._ledger.step("cancel", job=name)

    def delete(self, name: str) -> None:
        self._record(name)
        self._ledger.step("delete_job", job=name)

    def sweep(self) -> None:
        """Enforces deadlines and expiry, and recovers lost work."""
        settings = self._settings
        is_full = self._database.memory(settings.redis_bytes).is_full
        self._ledger.step(
            "expire",
            job_ms=round(settings.job_seconds * 1000),
            objects_budget_bytes=0 if is_full else settings.kept_boxes_bytes,
        )
        self._ledger.recover()

    def _record(self, name: str) -> dict[bytes, bytes]:
        record: dict[bytes, bytes] = self._redis.hgetall(key("job", name))
        if not record:
            raise InputError(Reason.NOT_FOUND, f"there is no job {name}; finished ones expire")
        return record
