"""Jobs in this process: the stages that the workers run, without a queue."""

import os
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Unpack

from numpy.typing import ArrayLike

from anchorsmith import v1
from anchorsmith.cores import in_threads
from anchorsmith.dataset.inspection import describe
from anchorsmith.dataset.sample import from_array
from anchorsmith.options import Location, OnProgress, Options, to_spec
from anchorsmith.reading import read
from anchorsmith.result import Result
from anchorsmith.spec import resolve, sources

if TYPE_CHECKING:
    from anchorsmith.pipeline import Inputs


def fit(
    source: Location | ArrayLike, *, progress: OnProgress | None = None, **options: Unpack[Options]
) -> Result:
    """Fit anchors to a dataset, or to an (n, 2) array of widths and heights in input pixels.

    Raises `InputError` for bad options or data, and `ServiceError` when storage fails.
    """
    return Result(_on_path_or_array(v1.Spec.FIT, source, options, progress).result)


def check(
    source: Location | ArrayLike, *, progress: OnProgress | None = None, **options: Unpack[Options]
) -> v1.Check:
    """Score the anchors of `config`, `current` or `detector` against thresholds."""
    return _on_path_or_array(v1.Spec.CHECK, source, options, progress).check


def inspect(
    source: Location, *, progress: OnProgress | None = None, **options: Unpack[Options]
) -> v1.Inspection:
    """Describe a dataset: its splits, classes, sizes and problems."""
    return run(to_spec(source, options, v1.Spec.INSPECT), progress).inspection


def sweep(
    source: Location, *, progress: OnProgress | None = None, **options: Unpack[Options]
) -> v1.Sweep:
    """Fit for each of `values` of the option `over`, from one read of the dataset."""
    return run(to_spec(source, options, v1.Spec.SWEEP), progress).sweep


def compare(
    a: Location, b: Location, *, progress: OnProgress | None = None, **options: Unpack[Options]
) -> v1.Comparison:
    """Say whether the dataset `b` needs other anchors than those fitted to `a`."""
    return run(to_spec(a, {**options, "other": b}, v1.Spec.COMPARE), progress).comparison


def run(sent: v1.Spec, progress: OnProgress | None = None) -> v1.Job:
    """Do any task. The job that is returned holds nothing but the outcome."""
    spec, report = resolve(sent), progress or _ignore
    if spec.task == v1.Spec.INSPECT:
        return v1.Job(inspection=describe(read(spec.source, spec, report), spec))
    # Importing numba takes as long as reading thousands of files, so the two overlap.
    load_engine = partial(import_module, "anchorsmith.pipeline")
    readings = [read(location, spec, report, load_engine) for location in sources(spec)]
    return _work(load_engine().Inputs(spec, readings), report)


def _ignore(_: v1.Progress) -> None:
    pass


def _on_path_or_array(
    task: v1.Spec.Task, source: Location | ArrayLike, options: Options, progress: OnProgress | None
) -> v1.Job:
    if isinstance(source, str | os.PathLike):
        return run(to_spec(source, options, task), progress)
    from anchorsmith.pipeline import Inputs

    spec = resolve(to_spec("", options, task))
    sample = from_array(source, spec)
    return _work(Inputs(spec, [], sample), progress or _ignore)


def _work(inputs: "Inputs", report: OnProgress) -> v1.Job:
    from anchorsmith import pipeline
    from anchorsmith.engine.search import estimate, run_restarts

    report(v1.Progress(stage=v1.Progress.COMPRESSING, total=1))
    searches = pipeline.compress(inputs)
    if isinstance(searches, v1.Job):
        return searches
    units, by_unit, best = pipeline.units(searches), [], 0.0
    with in_threads(lambda u: run_restarts(searches[u[0]], range(*u[1:])), units) as results:
        for (search, _, _), found in zip(units, results, strict=True):
            by_unit.append(found)
            if search == 0:
                best = max(best, estimate(searches[0], found[0]))
            stage = v1.Progress.SEARCHING
            report(v1.Progress(stage=stage, done=len(by_unit), total=len(units), best_score=best))
    report(v1.Progress(stage=v1.Progress.SCORING, total=1, best_score=best))
    return pipeline.finish(inputs, searches, by_unit)
