"""Jobs, as a worker sees them."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from anchorsmith import v1
from anchorsmith.errors import AnchorsmithError, InputError, Reason, ServiceError
from anchorsmith.server.jobs.database import RELEASE, Database, key
from anchorsmith.server.jobs.unit import Attempt, Offer, Unit
from anchorsmith.spec import names
from anchorsmith.spec.resolve import READING_REVISION

SCRATCH_FIELDS_A_CALL = 4
SPARE_WAIT_SECONDS = 0.25


@dataclass(frozen=True)
class UnitOutput:
    """What a unit leaves for later stages."""

    scratch: dict[str, bytes]
    next_stage: int
    next_units: int = 1
    score: float | None = None
    reuse: v1.Reuse | None = None


@dataclass(frozen=True)
class JobOutput:
    """What a job ends with."""

    outcome: v1.Job
    digests: dict[str, str] = field(default_factory=dict)
    """By split, for pinning the job's version."""
    findings: dict[str, str] = field(default_factory=dict)
    """Digests of what certain options found, which a version is also held to."""
    cache_key: str = ""
    cache_hit: bool = False


class Attempts:
    def __init__(self, database: Database) -> None:
        self._database, self._alone = database, b""

    def heartbeat(self, worker: str, is_healthy: bool) -> int:
        """Returns the number of workers to wake."""
        wake_ups, alone = self._database.step("heartbeat", worker=worker, rank=_rank(is_healthy))
        self._follow_fronts(alone)
        return int(wake_ups)

    def take(self, lease_seconds: float, is_healthy: bool = True, is_spare: bool = False) -> Offer:
        """Begins an attempt at the unit whose turn it is."""
        token, lease_ms = names.new_id(), round(lease_seconds * 1000)
        begun, has_more, wake_ups, alone = self._database.step(
            "take",
            token=token,
            lease_ms=lease_ms,
            release=RELEASE,
            rank=_rank(is_healthy),
            is_spare=int(is_spare),
        )
        self._follow_fronts(alone)
        if not begun:
            return Offer(None, bool(has_more), wake_ups)
        unit, number, created, created_by, roots = begun
        job, lease_ms = v1.Job.FromString(created), lease_ms * number
        attempt = Attempt(
            Unit.parse(unit), token, lease_ms, job, created_by.decode(), json.loads(roots)
        )
        return Offer(attempt, bool(has_more), wake_ups)

    def wait_as_spare(self) -> None:
        """Returns early when a project with nothing running gets a job."""
        self._database.redis.blpop([key("spare")], SPARE_WAIT_SECONDS)

    def renew(self, attempt: Attempt) -> bool:
        return bool(self._fenced("renew", attempt, lease_ms=attempt.lease_ms))

    def finish(self, attempt: Attempt, output: UnitOutput) -> None:
        reuse = output.reuse
        self._fenced(
            "finish",
            attempt,
            scratch=output.scratch,
            next_stage=output.next_stage,
            next_units=output.next_units,
            score="" if output.score is None else output.score,
            reuse={"objects": reuse.objects, "reused": reuse.reused} if reuse else {},
        )

    def succeed(self, attempt: Attempt, output: JobOutput) -> None:
        """If the same result is saved already, the job gets that one."""
        job, outcome, version = attempt.job, output.outcome, attempt.job.dataset_version
        origin = v1.DatasetVersion(source=job.spec.source, labels=job.labels)
        origin.create_time.GetCurrentTime()
        name, identity, data = "", "", outcome.SerializeToString()
        if outcome.HasField("result"):
            result, name = outcome.result, names.anchor_set_of(job.name)
            result.dataset_version = version
            for own in ("name", "create_time", "labels", "reuse"):
                result.ClearField(own)
            identity = hashlib.sha256(result.SerializeToString(deterministic=True)).hexdigest()
            result.MergeFrom(
                v1.AnchorSet(
                    name=name,
                    create_time=origin.create_time,
                    labels=job.labels,
                    reuse=self._reuse(job.name),
                )
            )
            data = result.SerializeToString()
        self._fenced(
            "succeed",
            attempt,
            result_name=name,
            outcome=data,
            version=version,
            digests=output.digests,
            findings=output.findings,
            origin=origin.SerializeToString(),
            identity=identity,
            reading_revision=READING_REVISION,
            repin=int(attempt.job.repin),
            cache_key=output.cache_key,
            cache_hit=int(output.cache_hit),
        )

    def fail(self, attempt: Attempt, error: AnchorsmithError) -> None:
        """Bad input fails the job at once. Anything else is tried again first."""
        step = "fail" if isinstance(error, InputError) else "retry"
        self._fenced(step, attempt, reason=error.reason.value, message=error.message)

    def scratch(self, job: str, fields: Sequence[str]) -> Iterator[bytes]:
        """The outputs of finished units."""
        for start in range(0, len(fields), SCRATCH_FIELDS_A_CALL):
            some = fields[start : start + SCRATCH_FIELDS_A_CALL]
            for value in self._database.redis.hmget(key("scratch", job), some):
                if value is None:
                    raise ServiceError(Reason.WORK_FAILED, "the job's working data is gone")
                yield value

    def _follow_fronts(self, alone: bytes) -> None:
        """An address can move to a new primary while the old one runs on. Only fronts notice."""
        if alone and alone != self._alone:
            self._alone = alone
            self._database.primary.doubt()

    def _reuse(self, job: str) -> v1.Reuse | None:
        objects, reused = self._database.redis.hmget(key("job", job), ("objects", "reused"))
        return objects and v1.Reuse(objects=int(objects), reused=int(reused))

    def _fenced(self, step: str, attempt: Attempt, **arguments: object) -> Any:
        return self._database.step(step, unit=str(attempt.unit), token=attempt.token, **arguments)


def _rank(is_healthy: bool) -> int:
    major, minor, patch = map(int, re.findall(r"\d+", RELEASE)[:3])
    return (major * 1000 + minor) * 1000 + patch if is_healthy else 0
