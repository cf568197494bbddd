"""What a worker tells the ledger about a unit. `lua/units.lua` has the other side."""

import json
from dataclasses import dataclass

from anchorsmith import v1
from anchorsmith.errors import AnchorsmithError, InputError
from anchorsmith.jobstore.ledger import Ledger
from anchorsmith.jobstore.unit import Unit
from anchorsmith.settings import Settings
from anchorsmith_worker.outputs import JobOutput, UnitOutput


@dataclass(frozen=True)
class Claim:
    """One attempt at a unit, by one Celery task."""

    unit: Unit
    queue: str
    task_id: str
    worker: str
    lease_ms: int
    job: v1.Job
    """As it was created."""
    created_by: str
    """The release of the front that created it."""
    roots: list[str] | None
    """Those of the token that created it."""
    home: str
    """Where a relative path starts if there is no token."""

    @property
    def is_from_long_queue(self) -> bool:
        """Whether the job is large, or its project has a backlog. `lua/ledger.lua` decides that."""
        _release, kind, *_ = self.queue.split(":")
        return kind == "long"


class Claims:
    def __init__(self, ledger: Ledger, settings: Settings) -> None:
        self._ledger = ledger
        self._lease_ms = round(settings.lease_seconds * 1000)
        self._is_short_worker = int(settings.short_only)

    def claim(self, unit: Unit, queue: str, task_id: str, worker: str) -> Claim | None:
        """Returns None if the unit is done, cancelled, or in other hands."""
        reply = self._ledger.step(
            "claim",
            unit=str(unit),
            queue=queue,
            task=task_id,
            worker=worker,
            lease_ms=self._lease_ms,
        )
        if not reply:
            return None
        attempt, created, created_by, roots, home = reply
        return Claim(
            unit=unit,
            queue=queue,
            task_id=task_id,
            worker=worker,
            lease_ms=self._lease_ms * attempt,
            job=v1.Job.FromString(created),
            created_by=(created_by or b"").decode(),
            roots=json.loads(roots),
            home=home.decode(),
        )

    def renew(self, claim: Claim) -> bool:
        """Returns whether the work is still wanted of this worker."""
        is_wanted = self._ledger.step(
            "renew",
            unit=str(claim.unit),
            task=claim.task_id,
            lease_ms=claim.lease_ms,
            is_short_worker=self._is_short_worker,
        )
        return bool(is_wanted)

    def finish(self, claim: Claim, output: UnitOutput | JobOutput) -> None:
        if isinstance(output, UnitOutput):
            self._ledger.step("finish", unit=str(claim.unit), **output.arguments())
        else:
            arguments = output.arguments(claim.job, self._ledger.database)
            self._ledger.step("succeed", unit=str(claim.unit), **arguments)

    def fail(self, unit: Unit, task_id: str, error: AnchorsmithError) -> None:
        """Bad input fails the job at once. Anything else is tried again first."""
        step = "fail" if isinstance(error, InputError) else "retry"
        self._ledger.step(
            step, unit=str(unit), task=task_id, reason=error.reason.value, message=error.message
        )
