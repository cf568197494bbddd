"""What a task is given, and what its module provides."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol

from anchorsmith import v1
from anchorsmith.arrays import F64
from anchorsmith.dataset.boxes import InputBoxes, boxes_of
from anchorsmith.dataset.faults import check_reading
from anchorsmith.dataset.part import Reading
from anchorsmith.dataset.summary import summarise
from anchorsmith.errors import InputError, invalid
from anchorsmith.spec.tasks import task_of

if TYPE_CHECKING:
    from anchorsmith.engine.goal import Search

Searches = Mapping[str, "Search"]
Solutions = dict[str, F64]
"""The unknowns that each search found, under its name."""


class Inputs:
    """A job's spec and boxes: a reading of each source, or the boxes of an array."""

    def __init__(
        self, spec: v1.Spec, readings: list[Reading], array: InputBoxes | None = None
    ) -> None:
        self.spec, self.readings = spec, readings
        self.scorers: dict[int, Any] = {}
        self._summaries: dict[int, v1.Dataset] = {}
        self._boxes = {0: array} if array else {}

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
        """Why no anchors can be fitted to the source, if none can."""
        try:
            check_reading(self.reading(source), self.summary(source), self.spec)
        except InputError as error:
            return error
        return None

    def boxes(self, source: int = 0) -> InputBoxes:
        if source not in self._boxes:
            self._boxes[source] = self._scaled(source, self.spec)
        return self._boxes[source]

    def boxes_for(self, spec: v1.Spec) -> InputBoxes:
        """Those of the first source, at the input size of another spec."""
        return self.boxes() if spec.size == self.spec.size else self._scaled(0, spec)

    def _scaled(self, source: int, spec: v1.Spec) -> InputBoxes:
        if fault := self.fault(source):
            raise fault
        return boxes_of(self.reading(source), self.summary(source), spec)


class TaskModule(Protocol):
    def searches(self, inputs: Inputs) -> Searches:
        """Their restarts run in parallel. Progress shows the score of the first."""

    def later_searches(self, inputs: Inputs, solutions: Solutions) -> Searches:
        """Those that start from what others found. Only a task that has any needs this."""

    def search(self, inputs: Inputs, name: str) -> "Search | None":
        """One that `searches` gave without its tables. Only a task that does so needs this."""

    def outcome(self, inputs: Inputs, solutions: Solutions) -> Any:
        """The message that the task returns."""

    def relabel(self, outcome: Any, inputs: Inputs) -> None:
        """Give a cached outcome of the same boxes this job's names of files and places.

        Only a task that fits anchors is cached, so only such a task needs this.
        """


def module_of(spec: v1.Spec) -> TaskModule:
    module: Any = import_module(f"anchorsmith.tasks.{task_of(spec).name}")
    return module  # type: ignore[no-any-return]


def job_with_outcome(inputs: Inputs, solutions: Solutions) -> v1.Job:
    outcome = module_of(inputs.spec).outcome(inputs, solutions)
    return v1.Job(**{task_of(inputs.spec).outcome: outcome})
