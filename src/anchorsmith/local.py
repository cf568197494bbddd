"""Jobs in this process: the stages that the workers run, without a queue."""

import os
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Unpack

from numpy.typing import ArrayLike

from anchorsmith import v1
from anchorsmith.cores import spread
from anchorsmith.dataset.inspection import describe
from anchorsmith.dataset.part import Part, Reading
from anchorsmith.dataset.plan import plan
from anchorsmith.dataset.sample import from_array
from anchorsmith.dataset.shard import read_shard
from anchorsmith.options import Location, OnProgress, Options, to_spec
from anchorsmith.result import Result
from anchorsmith.spec import resolve
from anchorsmith.storage.locate import Locator

if TYPE_CHECKING:
    from anchorsmith.pipeline import Inputs


def fit(
    source: Location | ArrayLike, *, progress: OnProgress | None = None, **options: Unpack[Options]
) -> Result:
    """Fit anchors to a dataset, or to an (n, 2) array of widths and heights in input pixels.

    Raises `InputError` for bad options or data, and `ServiceError` when storage fails.
    """
    if isinstance(source, str | os.PathLike):
        return Result(run(to_spec(source, options), progress).result)
    return Result(_on_array(source, to_spec("", options), progress).result)


def check(
    source: Location | ArrayLike, *, progress: OnProgress | None = None, **options: Unpack[Options]
) -> v1.Check:
    """Score the anchors of `config`, `current` or `detector` against thresholds."""
    if isinstance(source, str | os.PathLike):
        return run(to_spec(source, options, v1.Spec.CHECK), progress).check
    return _on_array(source, to_spec("", options, v1.Spec.CHECK), progress).check


def inspect(
    source: Location, *, progress: OnProgress | None = None, **options: Unpack[Options]
) -> v1.Inspection:
    """Describe a dataset: its splits, classes, sizes and problems."""
    return run(to_spec(source, options, v1.Spec.INSPECT), progress).inspection


def run(sent: v1.Spec, progress: OnProgress | None = None) -> v1.Job:
    """Do any task. The job that is returned holds nothing but the outcome."""
    spec, report = resolve(sent), progress or _ignore
    reading = read(spec, report)
    if spec.task == v1.Spec.INSPECT:
        return v1.Job(inspection=describe(reading, spec))
    from anchorsmith.pipeline import Inputs

    return _work(Inputs.of(spec, [reading]), report)


def read(spec: v1.Spec, report: OnProgress) -> Reading:
    report(v1.Progress(stage=v1.Progress.LISTING, total=1))
    locator = Locator(roots=None)
    overview, shards = plan(spec, locator)
    report(v1.Progress(stage=v1.Progress.READING, total=len(shards)))
    parts: list[Part] = []
    fork = all(locator.locate(at)[0].survives_fork for at in (spec.source, spec.images) if at)
    with spread(partial(read_shard, spec=spec, locator=locator), shards, fork=fork) as results:
        if spec.task != v1.Spec.INSPECT:
            # Importing numba takes as long as reading thousands of files, so the two overlap.
            import_module("anchorsmith.pipeline")
        for done, some in enumerate(results, 1):
            parts += some
            report(v1.Progress(stage=v1.Progress.READING, done=done, total=len(shards)))
    return Reading(overview, parts)


def _ignore(_: v1.Progress) -> None:
    pass


def _on_array(sizes: ArrayLike, sent: v1.Spec, progress: OnProgress | None) -> v1.Job:
    from anchorsmith.pipeline import Inputs

    spec = resolve(sent)
    sample = from_array(sizes, spec)
    return _work(Inputs(spec, [], lambda: sample), progress or _ignore)


def _work(inputs: "Inputs", report: OnProgress) -> v1.Job:
    from anchorsmith import pipeline
    from anchorsmith.engine.search import estimate, run_restarts

    report(v1.Progress(stage=v1.Progress.COMPRESSING, total=1))
    searches = pipeline.compress(inputs)
    if isinstance(searches, v1.Job):
        return searches
    units, by_unit, best = pipeline.units(len(searches), inputs.spec), [], 0.0
    with spread(
        lambda unit: run_restarts(searches[unit[0]], unit[1]), units, fork=False
    ) as results:
        for (search, _), found in zip(units, results, strict=True):
            by_unit.append(found)
            if search == 0:
                best = max(best, estimate(searches[0], found[0]))
            stage = v1.Progress.SEARCHING
            report(v1.Progress(stage=stage, done=len(by_unit), total=len(units), best_score=best))
    report(v1.Progress(stage=v1.Progress.SCORING, total=1, best_score=best))
    return pipeline.finish(inputs, searches, by_unit)
