"""A unit of work: one piece of one stage of one job."""

from dataclasses import dataclass

from anchorsmith import v1


@dataclass(frozen=True)
class Unit:
    job: str
    stage: int
    index: int

    def __str__(self) -> str:
        return f"{self.job} {self.stage} {self.index}"

    @staticmethod
    def parse(text: bytes) -> "Unit":
        job, stage, index = text.decode().split()
        return Unit(job, int(stage), int(index))


@dataclass(frozen=True)
class Attempt:
    """The right to work on a unit. Once its lease has ended, it can change nothing."""

    unit: Unit
    token: str
    lease_ms: int
    job: v1.Job
    """As it was created."""
    created_by: str
    """The release of the front that did so."""
    roots: list[str] | None
    """Those of the token that created it."""


@dataclass(frozen=True)
class Offer:
    """What a worker is told when it asks for a unit."""

    attempt: Attempt | None
    has_more: bool
    """Whether units are ready, though perhaps not for this process."""
    wake_ups: int
