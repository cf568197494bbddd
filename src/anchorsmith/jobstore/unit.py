"""A unit of work: one piece of one stage of one job. A Celery message carries one."""

from dataclasses import dataclass

from anchorsmith import v1


@dataclass(frozen=True)
class Unit:
    job: str
    stage: int
    index: int
    round: int
    """How many stages the job has begun. It tells a late unit from one of a repeated stage."""

    def __str__(self) -> str:
        return f"{self.job} {self.stage} {self.index} {self.round}"

    @staticmethod
    def parse(text: bytes) -> "Unit":
        job, *numbers = text.decode().split()
        return Unit(job, *map(int, numbers))


def task_name(stage: int) -> str:
    return f"anchorsmith.{v1.Progress.Stage.Name(stage).lower()}"
