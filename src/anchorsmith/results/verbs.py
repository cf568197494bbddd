"""The five verbs, written once for jobs in this process and jobs on a service."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

from anchorsmith import v1
from anchorsmith.results.result import Result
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

    def fit(
        self, source: Source, *, progress: OnProgress | None = None, **options: Unpack[FitOptions]
    ) -> Result:
        """Fit anchors to a dataset or, in this process, to an (n, 2) array of input pixels."""
        return Result(self.run(v1.Spec.FIT, source, options, progress).result)

    def inspect(
        self,
        source: Location,
        *,
        progress: OnProgress | None = None,
        **options: Unpack[InspectOptions],
    ) -> v1.Inspection:
        """Describe a dataset: its splits, classes, sizes and problems."""
        return self.run(v1.Spec.INSPECT, source, options, progress).inspection

    def check(
        self, source: Source, *, progress: OnProgress | None = None, **options: Unpack[CheckOptions]
    ) -> v1.Check:
        """Score the anchors of `config`, `current` or `detector` against thresholds."""
        return self.run(v1.Spec.CHECK, source, options, progress).check

    def sweep(
        self,
        source: Location,
        *,
        progress: OnProgress | None = None,
        **options: Unpack[SweepOptions],
    ) -> v1.Sweep:
        """Fit for each of `values` of the option `over`, from one read of the dataset."""
        return self.run(v1.Spec.SWEEP, source, options, progress).sweep

    def compare(
        self,
        a: Location,
        b: Location,
        *,
        progress: OnProgress | None = None,
        **options: Unpack[FitOptions],
    ) -> v1.Comparison:
        """Say whether the dataset `b` needs other anchors than those fitted to `a`."""
        return self.run(v1.Spec.COMPARE, a, {**options, "other": b}, progress).comparison
