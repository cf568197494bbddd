"""The five verbs, written once for jobs in this process and jobs on a service."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

from anchorsmith import v1
from anchorsmith.results.earlier import checking
from anchorsmith.results.outcome import Outcome
from anchorsmith.results.result import Result
from anchorsmith.spec.docstrings import with_options
from anchorsmith.spec.options import (
    CheckOptions,
    FitOptions,
    InspectOptions,
    Location,
    SweepOptions,
)

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

OnProgress = Callable[[v1.Progress], None]
Source: TypeAlias = "Location | ArrayLike"


class Verbs(ABC):
    """Each raises `InputError` for bad options or data, and `ServiceError` for other failures."""

    @abstractmethod
    def run(
        self,
        task: v1.Spec.Task,
        source: Source,
        options: Mapping[str, Any],
        progress: OnProgress | None = None,
    ) -> v1.Job:
        """Do any task. The job holds its outcome."""

    def find_result(self, reference: Result | Location, options: Mapping[str, Any]) -> Result:
        """The result that `check` is given along with these options."""
        return reference if isinstance(reference, Result) else Result.load(reference)

    @with_options(v1.Spec.FIT)
    def fit(
        self, source: Source, *, progress: OnProgress | None = None, **options: Unpack[FitOptions]
    ) -> Result:
        """Fit anchors, and say whether they are worth changing to.

        `source` is a dataset's folder, file, archive or URL. In this process it may also be an
        (n, 2) array of widths and heights, in pixels of the network's input. Returns a `Result`:

            result = anchorsmith.fit("path/to/dataset", config="yolov5s.yaml")
            if result.verdict == "replace":
                result.apply("yolov5s.yaml")
        """
        return Result(self.run(v1.Spec.FIT, source, options, progress).result)

    @with_options(v1.Spec.INSPECT)
    def inspect(
        self,
        source: Location,
        *,
        progress: OnProgress | None = None,
        **options: Unpack[InspectOptions],
    ) -> Outcome[v1.Inspection]:
        """Describe a dataset: its splits, classes, sizes and problems.

        anchorsmith.inspect("path/to/dataset").dataset.boxes
        """
        return Outcome(self.run(v1.Spec.INSPECT, source, options, progress).inspection)

    @with_options(v1.Spec.CHECK)
    def check(
        self,
        source: Source,
        *,
        result: Result | Location | None = None,
        progress: OnProgress | None = None,
        **options: Unpack[CheckOptions],
    ) -> Outcome[v1.Check]:
        """Score the anchors of `config`, `current`, `detector` or `result` against thresholds.

        `result` is a `Result` or its file. For a `Client` it may also be the name of a result, a
        job or a version; with `dataset`, a version's own name is enough.

            assert anchorsmith.check("path/to/dataset", config="yolov5s.yaml").passed
        """
        given: Mapping[str, Any] = options
        if result is not None:
            given = checking(self.find_result(result, options).message, options)
        return Outcome(self.run(v1.Spec.CHECK, source, given, progress).check)

    @with_options(v1.Spec.SWEEP)
    def sweep(
        self,
        source: Location,
        *,
        progress: OnProgress | None = None,
        **options: Unpack[SweepOptions],
    ) -> Outcome[v1.Sweep]:
        """Fit for each of `values` of the option `over`, from one read of the dataset.

        anchorsmith.sweep("path/to/dataset", over="anchors", values=[6, 9, 12]).points
        """
        return Outcome(self.run(v1.Spec.SWEEP, source, options, progress).sweep)

    @with_options(v1.Spec.COMPARE)
    def compare(
        self,
        a: Location,
        b: Location,
        *,
        progress: OnProgress | None = None,
        **options: Unpack[FitOptions],
    ) -> Outcome[v1.Comparison]:
        """Say whether the dataset `b` needs other anchors than those fitted to `a`.

        For a `Client`, each may be a version's full name. With `dataset`, both are its versions.

            anchorsmith.compare("datasets/v1", "datasets/v2").holds
        """
        return Outcome(self.run(v1.Spec.COMPARE, a, {**options, "other": b}, progress).comparison)
