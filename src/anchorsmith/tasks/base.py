"""What a task is given, and what its module provides."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from anchorsmith import v1
from anchorsmith.arrays import F64
from anchorsmith.dataset.boxes import InputBoxes, boxes_of
from anchorsmith.dataset.faults import check_reading
from anchorsmith.dataset.part import Reading
from anchorsmith.dataset.summary import summarise
from anchorsmith.errors import InputError, invalid
from anchorsmith.spec.tasks import task_of

# These load numba, which `inspect` does not need and which takes longer than most of its jobs.
if TYPE_CHECKING:
    from anchorsmith.engine.goal import Search
    from anchorsmith.tasks.trainer import Trainer


class Postponed(NamedTuple):
    """A search whose tables are too large to keep. Each unit that runs it makes them anew."""

    restarts: int
    spec: bytes
    """That of a fit to the job's first source."""


Searches = Mapping[str, "Search | Postponed"]
Solutions = dict[str, F64]
"""The unknowns that each search found, under its name."""


class Inputs:
    """A job's spec and boxes: a reading of each source, or the boxes of an array.

    What is made from them is kept, so that stages in one process share their work.
    """

    def __init__(
        self, spec: v1.Spec, readings: list[Reading], array: InputBoxes | None = None
    ) -> None:
        self.spec = spec
        self.readings = readings
        self._summaries: dict[int, v1.Dataset] = {}
        self._boxes = {0: array} if array else {}
        self._trainers: dict[int, Trainer] = {}

    def reading(self, source: int = 0) -> Reading:
        if source >= len(self.readings):
            raise invalid(f"{task_of(self.spec).name} needs a dataset here, not an array")
        return self.readings[source]

    def summary(self, source: int = 0) -> v1.Dataset:
        if source not in self._summaries:
            reading = self.reading(source)
            self._summaries[source] = summarise(
                reading.overview, reading.chosen(), self.spec.problems
            )
        return self._summaries[source]

    def fault(self, source: int = 0) -> InputError | None:
        """Returns why no anchors can be fitted to the source, if none can."""
        try:
            check_reading(self.reading(source), self.summary(source), self.spec)
        except InputError as error:
            return error
        return None

    def boxes(self, source: int = 0) -> InputBoxes:
        if source not in self._boxes:
            self._boxes[source] = self._scaled(source, self.spec)
        return self._boxes[source]

    def trainer(self, source: int = 0) -> "Trainer":
        if source not in self._trainers:
            self._trainers[source] = self.trainer_for(self.spec, source)
        return self._trainers[source]

    def trainer_for(self, spec: v1.Spec, source: int = 0) -> "Trainer":
        """Returns a new trainer, by a spec that may differ from the job's, as in a sweep."""
        from anchorsmith.tasks.detector import DetectorTrainer
        from anchorsmith.tasks.trainer import Trainer

        is_same_size = spec.size == self.spec.size
        boxes = self.boxes(source) if is_same_size else self._scaled(source, spec)
        return DetectorTrainer(boxes, spec) if spec.detector else Trainer(boxes, spec)

    def _scaled(self, source: int, spec: v1.Spec) -> InputBoxes:
        fault = self.fault(source)
        if fault:
            raise fault
        return boxes_of(self.reading(source), self.summary(source), spec)


class TaskModule(Protocol):
    """A task that fits no anchors needs only `outcome`."""

    def searches(self, inputs: Inputs, solutions: Solutions) -> Searches:
        """Returns the searches to run next, given what earlier ones found.

        It is called until it returns none. Progress shows the score of the first.
        """

    def outcome(self, inputs: Inputs, solutions: Solutions) -> Any:
        """Returns the task's message."""

    def relabel(self, outcome: Any, inputs: Inputs) -> None:
        """Gives a cached outcome of the same boxes this job's names of files and places."""


def module_of(spec: v1.Spec) -> TaskModule:
    module: Any = import_module(f"anchorsmith.tasks.{task_of(spec).name}")
    return module  # type: ignore[no-any-return]


def next_searches(inputs: Inputs, solutions: Solutions) -> Searches:
    spec = inputs.spec
    return module_of(spec).searches(inputs, solutions) if task_of(spec).fits else {}


def job_with_outcome(inputs: Inputs, solutions: Solutions) -> v1.Job:
    spec = inputs.spec
    return v1.Job(**{task_of(spec).outcome: module_of(spec).outcome(inputs, solutions)})
