"""Jobs, as the front sees them."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from anchorsmith import v1
from anchorsmith.errors import InputError, Reason, ServiceError
from anchorsmith.jobstore.database import key
from anchorsmith.jobstore.ledger import Ledger
from anchorsmith.jobstore.records import to_job
from anchorsmith.jobstore.routing import Route, needs_of, read_fleet
from anchorsmith.spec import names
from anchorsmith.storage.roots import Roots
from anchorsmith_service import budget
from anchorsmith_service.pages import page


class JobStore:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._database = ledger.database
        self._redis = self._database.redis
        self._settings = self._database.settings

    def create(self, job: v1.Job, roots: list[str] | None = None, request_id: str = "") -> str:
        """Returns the job's name, which is an earlier job's if the request is a repeat.

        `roots` narrows what the workers may read for it.
        """
        most_active = self._settings.max_active_jobs
        limits = self._database.limits()
        is_full = limits["free"] < 0
        unrouted = Route(needs_of(job, roots), Roots(self._settings.root_list).home)
        reply, *account = self._ledger.step(
            "create",
            job=job.name,
            job_message=job.SerializeToString(),
            route=asdict(read_fleet(self._database).route(unrouted)),
            roots=json.dumps(roots),
            upload=job.upload,
            request_id=request_id or job.name,
            request_hash=_request_hash(job),
            timeout_ms=job.timeout.ToMilliseconds(),
            most_active=0 if is_full else most_active,
            limits=limits,
        )
        if reply == b"REQUEST_ID_REUSED":
            message = f"the request_id {request_id!r} was already used for a different request"
            raise InputError(Reason.REQUEST_ID_REUSED, message)
        if reply == b"BUSY":
            too_many = f"the project has {most_active:,} unfinished jobs; try again later"
            raise ServiceError(Reason.BUSY, budget.FULL if is_full else too_many)
        if reply == b"OVER_BUDGET":
            raise budget.refusal(names.project_of(job.name), *account)
        return str(reply.decode())

    def get(self, name: str) -> v1.Job:
        """Returns the job with its outcome."""
        job = self._without_outcome(name)
        if job.state != v1.Job.SUCCEEDED:
            return job
        stored = key("result", job.result_name) if job.result_name else key("outcome", name)
        data = self._database.replicated(lambda client: client.get(stored))
        if data is None:
            # A failover since the first read can have taken the job back to an earlier state.
            job = self._without_outcome(name)
            if job.state == v1.Job.SUCCEEDED:
                raise InputError(Reason.NOT_FOUND, f"the result of {name} was deleted; fit again")
        elif job.result_name:
            job.result.MergeFromString(data)
        else:
            job.MergeFromString(data)
        return job

    def page(
        self, project: str, size: int, token: str, wanted: Callable[[v1.Job], bool]
    ) -> tuple[list[v1.Job], str]:
        def fetch(job_names: list[str]) -> list[v1.Job | None]:
            with self._redis.pipeline(transaction=False) as batch:
                for name in job_names:
                    batch.hgetall(key("job", name))
                jobs = [record and to_job(record) for record in batch.execute()]
            return [job if job and wanted(job) else None for job in jobs]

        def weigh(batch: Any, name: str) -> None:
            batch.hstrlen(key("job", name), "created")

        return page(self._redis, key("jobs", project), size, token, weigh, fetch)

    def cancel(self, name: str) -> v1.Job:
        self._ledger.step("cancel", job=name)
        return self.get(name)

    def delete(self, name: str) -> None:
        self._without_outcome(name)
        self._ledger.step("delete_job", job=name)

    def sweep(self) -> None:
        """Enforces deadlines and expiry, and recovers lost work."""
        is_full = self._database.free_bytes() < 0
        self._ledger.step(
            "expire",
            job_ms=round(self._settings.job_seconds * 1000),
            objects_budget_bytes=0 if is_full else self._settings.kept_boxes_bytes,
        )
        self._ledger.recover()

    def _without_outcome(self, name: str) -> v1.Job:
        record = self._redis.hgetall(key("job", name))
        if not record:
            raise InputError(Reason.NOT_FOUND, f"there is no job {name}; finished ones expire")
        return to_job(record)


def _request_hash(job: v1.Job) -> str:
    """Equal for two jobs that were asked for in the same words."""
    asked = v1.Job()
    asked.CopyFrom(job)
    for field in ("name", "create_time", "resolved_spec", "creator"):
        asked.ClearField(field)
    return hashlib.sha256(asked.SerializeToString(deterministic=True)).hexdigest()
