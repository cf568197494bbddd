"""A unit of work: one piece of one stage of one job. A Celery message carries one."""

from dataclasses import dataclass

from anchorsmith import v1


@dataclass(frozen=True)
class Unit:
    job: str
    stage: int
    index: int
    run: int = 1
    """Rises when the job is started again."""

    def __str__(self) -> str:
        return f"{self.job} {self.stage} {self.index} {self.run}"

    @staticmethod
    def parse(text: bytes) -> "Unit":
        job, *numbers = text.decode().split()
        return Unit(job, *map(int, numbers))


def task_name(stage: int) -> str:
    return f"anchorsmith.{v1.Progress.Stage.Name(stage).lower()}"
