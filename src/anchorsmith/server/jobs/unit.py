"""A unit of work: one piece of one stage of one job."""

from dataclasses import dataclass

from anchorsmith import v1


@dataclass(frozen=True)
class Unit:
    job: str
    stage: int
    index: int

    def __str__(self) -> str:
        """Its key in Redis, and the id of its Celery task."""
        return f"{self.job} {self.stage} {self.index}"


@dataclass(frozen=True)
class Attempt:
    """The right to work on a unit. Once a later attempt starts, this one can change nothing."""

    unit: Unit
    number: int
    job: v1.Job
    """As it was created."""
    roots: list[str] | None
    """Those of the token that created it."""


def parse_units(keys: list[bytes]) -> list[Unit]:
    words = (key.decode().split() for key in keys)
    return [Unit(job, int(stage), int(index)) for job, stage, index in words]


def task_name(stage: int) -> str:
    return f"anchorsmith.{v1.Progress.Stage.Name(stage).lower()}"
