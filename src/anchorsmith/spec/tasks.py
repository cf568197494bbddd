"""The tasks that a job can do."""

from collections.abc import Iterable
from typing import NamedTuple

from anchorsmith import v1
from anchorsmith.errors import invalid
from anchorsmith.spec import options as groups
from anchorsmith.spec.options import OPTIONS, Option, declared


class Task(NamedTuple):
    name: str
    """Also of its module in `anchorsmith.tasks`."""
    outcome: str
    """The field of `Job` that holds what it returns."""
    options: dict[str, Option]
    reads_every_split: bool = False

    @property
    def fits(self) -> bool:
        return "anchors" in self.options

    def refuse_others(self, names: Iterable[str]) -> None:
        """Raises for any of the named options that this task does not take."""
        for name in names:
            if name not in OPTIONS:
                raise invalid(f"there is no option {name!r}")
            if name not in self.options:
                takers = ", ".join(task.name for task in TASKS.values() if name in task.options)
                raise invalid(f"{name} is not an option of {self.name}, only of {takers}")


TASKS: dict[int, Task] = {
    v1.Spec.FIT: Task("fit", "result", declared(groups.FitOptions)),
    v1.Spec.INSPECT: Task(
        "inspect", "inspection", declared(groups.InspectOptions), reads_every_split=True
    ),
    v1.Spec.CHECK: Task("check", "check", declared(groups.CheckOptions)),
    v1.Spec.SWEEP: Task("sweep", "sweep", declared(groups.SweepOptions)),
    v1.Spec.COMPARE: Task("compare", "comparison", declared(groups.CompareOptions)),
}


def task_of(spec: v1.Spec) -> Task:
    return TASKS[spec.task or v1.Spec.FIT]
