"""Reads jobs and results, and runs the steps in `transitions.lua`."""

from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from typing import Any

from google.rpc import code_pb2

from anchorsmith import names, v1
from anchorsmith.errors import AnchorsmithError, InputError, Reason, ServiceError
from anchorsmith.jobs.connection import PREFIX, connect
from anchorsmith.jobs.unit import Attempt, Unit

SCRATCH_FIELDS_A_CALL = 16


class JobStore:
    def __init__(self, url: str) -> None:
        self.redis: Any = connect(url)
        script = files(__package__).joinpath("transitions.lua").read_text("utf-8")
        self._script = self.redis.register_script(script)

    def create(self, job: v1.Job) -> list[Unit]:
        """Each method that returns units leaves it to the caller to publish them."""
        created = job.SerializeToString()
        project = names.project_of(job.name)
        return _units(self._step("create", job.name, project, created, v1.Progress.LISTING))

    def get(self, name: str) -> v1.Job:
        record = self.redis.hgetall(f"{PREFIX}job:{name}")
        if not record:
            raise InputError(Reason.NOT_FOUND, f"there is no job {name}")
        job = _job(record)
        if b"result" in record:
            job.result.CopyFrom(self.anchor_set(record[b"result"].decode()))
        elif job.state == v1.Job.SUCCEEDED:
            job.MergeFromString(self.redis.get(f"{PREFIX}outcome:{name}") or b"")
        return job

    def page(self, project: str, size: int, before: int | None) -> tuple[list[v1.Job], int | None]:
        """Jobs older than `before`, newest first, and the `before` of the next page."""
        newest = "+inf" if before is None else f"({before}"
        found = self.redis.zrevrangebyscore(
            f"{PREFIX}jobs:{project}", newest, 0, start=0, num=size + 1, withscores=True
        )
        with self.redis.pipeline(transaction=False) as batch:
            for name, _ in found[:size]:
                batch.hgetall(f"{PREFIX}job:{name.decode()}")
            jobs = [_job(record) for record in batch.execute() if record]
        return jobs, int(found[size - 1][1]) if len(found) > size else None

    def anchor_set(self, name: str) -> v1.AnchorSet:
        data = self.redis.get(f"{PREFIX}result:{name}")
        if data is None:
            raise InputError(Reason.NOT_FOUND, f"there is no result {name}")
        return v1.AnchorSet.FromString(data)

    def cancel(self, name: str) -> None:
        self._step("cancel", name)

    def sweep(self) -> list[Unit]:
        """Take back expired leases. Returns the units that should have a message by now."""
        return _units(self._step("sweep"))

    def start(self, unit: Unit, lease_seconds: float) -> tuple[Attempt | None, list[Unit]]:
        """No attempt if the unit is done, running or cancelled."""
        reply = self._step("start", str(unit), round(lease_seconds * 1000))
        if not reply:
            return None, []
        number, created, released = reply
        return Attempt(unit, number, v1.Job.FromString(created)), _units(released)

    def renew(self, attempt: Attempt, lease_seconds: float) -> bool:
        return bool(self._fenced("renew", attempt, round(lease_seconds * 1000)))

    def finish(
        self, attempt: Attempt, output: Mapping[str, bytes], next_total: int, score: float | None
    ) -> list[Unit]:
        """`next_total` is the number of units in the next stage."""
        pairs = [item for pair in output.items() for item in pair]
        best = "" if score is None else score
        return _units(self._fenced("finish", attempt, next_total, best, *pairs))

    def succeed(self, attempt: Attempt, outcome: v1.Job) -> None:
        """Anchors are stored on their own, to outlive the job. Other outcomes go with it."""
        if outcome.HasField("result"):
            name = outcome.result.name = names.anchor_set_of(attempt.unit.job)
            self._fenced("succeed", attempt, name, outcome.result.SerializeToString())
        else:
            self._fenced("succeed", attempt, "", outcome.SerializeToString())

    def fail(self, attempt: Attempt, error: AnchorsmithError) -> None:
        """Bad input fails the job at once. Anything else is tried again first."""
        step = "fail" if isinstance(error, InputError) else "retry"
        self._fenced(step, attempt, error.reason.value, error.message)

    def scratch(self, job: str, fields: Sequence[str]) -> Iterator[bytes]:
        """The outputs of finished units."""
        for start in range(0, len(fields), SCRATCH_FIELDS_A_CALL):
            some = fields[start : start + SCRATCH_FIELDS_A_CALL]
            for value in self.redis.hmget(f"{PREFIX}scratch:{job}", some):
                if value is None:
                    raise ServiceError(Reason.WORK_FAILED, "the job's working data has expired")
                yield value

    def _fenced(self, step: str, attempt: Attempt, *arguments: object) -> Any:
        return self._step(step, str(attempt.unit), attempt.number, *arguments)

    def _step(self, step: str, *arguments: Any) -> Any:
        return self._script(args=[step, *arguments])


def _units(keys: list[bytes]) -> list[Unit]:
    return [Unit.parse(key) for key in keys]


def _job(record: dict[bytes, bytes]) -> v1.Job:
    job = v1.Job.FromString(record[b"created"])
    job.MergeFrom(v1.Job(state=record[b"state"].decode(), revision=int(record[b"revision"])))
    job.update_time.FromMilliseconds(int(record[b"updated"]))
    job.progress.stage = int(record[b"stage"])  # type: ignore[assignment]
    job.progress.done, job.progress.total = int(record[b"done"]), int(record[b"total"])
    if b"best" in record:
        job.progress.best_score = float(record[b"best"])
    if b"reason" in record:
        reason = Reason(record[b"reason"].decode())
        job.error.code = code_pb2.Code.Value(reason.status)
        job.error.reason, job.error.message = reason, record[b"message"].decode()
    return job
