"""Jobs, as a worker sees them. A method that returns units leaves it to the caller to run them."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from anchorsmith import names, v1
from anchorsmith.errors import AnchorsmithError, InputError, Reason, ServiceError
from anchorsmith.jobs.connection import Database, key
from anchorsmith.jobs.unit import Attempt, Unit, parse_units

SCRATCH_FIELDS_A_CALL = 4


@dataclass(frozen=True)
class Output:
    """What a unit leaves for later stages."""

    scratch: dict[str, bytes]
    next_stage: int
    next_units: int = 1
    score: float | None = None


@dataclass(frozen=True)
class Ending:
    """What a job ends with."""

    outcome: v1.Job
    digests: dict[str, str] = field(default_factory=dict)
    """By split, for pinning the job's version."""
    cache_key: str = ""
    cache_hit: bool = False


class Attempts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def start(self, unit: Unit, lease_seconds: float) -> tuple[Attempt | None, list[Unit]]:
        """No attempt if the unit is done, running or cancelled."""
        reply = self._database.step("start", str(unit), round(lease_seconds * 1000))
        if not reply:
            return None, []
        number, created, roots, released = reply
        return Attempt(unit, number, v1.Job.FromString(created), json.loads(roots)), parse_units(
            released
        )

    def renew(self, attempt: Attempt, lease_seconds: float) -> bool:
        return bool(self._fenced("renew", attempt, round(lease_seconds * 1000)))

    def finish(self, attempt: Attempt, output: Output) -> list[Unit]:
        pairs = [item for pair in output.scratch.items() for item in pair]
        following = (
            output.next_stage,
            output.next_units,
            "" if output.score is None else output.score,
        )
        return parse_units(self._fenced("finish", attempt, *following, *pairs))

    def succeed(self, attempt: Attempt, ending: Ending) -> None:
        """A result that already has a name is an earlier one, served again."""
        outcome, version = ending.outcome, attempt.job.dataset_version
        name, data = "", outcome.SerializeToString()
        if outcome.HasField("result"):
            result = outcome.result
            result.name = name = result.name or names.anchor_set_of(attempt.unit.job)
            result.dataset_version = version
            data = result.SerializeToString()
        caching = ending.cache_key, int(ending.cache_hit)
        self._fenced("succeed", attempt, name, data, version, json.dumps(ending.digests), *caching)

    def fail(self, attempt: Attempt, error: AnchorsmithError) -> None:
        """Bad input fails the job at once. Anything else is tried again first."""
        step = "fail" if isinstance(error, InputError) else "retry"
        self._fenced(step, attempt, error.reason.value, error.message)

    def scratch(self, job: str, fields: Sequence[str]) -> Iterator[bytes]:
        """The outputs of finished units."""
        for start in range(0, len(fields), SCRATCH_FIELDS_A_CALL):
            some = fields[start : start + SCRATCH_FIELDS_A_CALL]
            for value in self._database.redis.hmget(key("scratch", job), some):
                if value is None:
                    raise ServiceError(Reason.WORK_FAILED, "the job's working data is gone")
                yield value

    def _fenced(self, step: str, attempt: Attempt, *arguments: object) -> Any:
        return self._database.step(step, str(attempt.unit), attempt.number, *arguments)
