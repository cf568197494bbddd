"""A fit in this process: the stages that the workers run, without a queue."""

import os
from functools import partial
from importlib import import_module
from typing import Unpack

from numpy.typing import ArrayLike

from anchorsmith import v1
from anchorsmith.cores import spread
from anchorsmith.dataset.inspection import describe
from anchorsmith.dataset.part import Part, Reading
from anchorsmith.dataset.plan import plan
from anchorsmith.dataset.sample import Sample, from_array, usable_sample
from anchorsmith.dataset.shard import read_shard
from anchorsmith.options import Location, OnProgress, Options, to_spec
from anchorsmith.result import Result
from anchorsmith.spec import resolve
from anchorsmith.storage.locate import Locator


def fit(
    source: Location | ArrayLike, *, progress: OnProgress | None = None, **options: Unpack[Options]
) -> Result:
    """Fit anchors to a dataset, or to an (n, 2) array of widths and heights in input pixels.

    Raises `InputError` for bad options or data, and `ServiceError` when storage fails.
    """
    if isinstance(source, str | os.PathLike):
        return Result(run(to_spec(source, options), progress).result)
    spec = resolve(to_spec("", options))
    return Result(_fit(from_array(source, spec), spec, progress or _ignore))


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
    return v1.Job(result=_fit(usable_sample(reading, spec), spec, report))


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


def _fit(sample: Sample, spec: v1.Spec, report: OnProgress) -> v1.AnchorSet:
    from anchorsmith import pipeline
    from anchorsmith.engine.search import Candidate, estimate, run_restarts

    report(v1.Progress(stage=v1.Progress.COMPRESSING, total=1))
    search = pipeline.compress(sample, spec)
    ranges = pipeline.restart_ranges(spec)
    candidates: list[Candidate] = []
    best = 0.0
    with spread(partial(run_restarts, search), ranges, fork=False) as results:
        for done, found in enumerate(results, 1):
            candidates += found
            best = max(best, estimate(search, found[0]))
            stage = v1.Progress.SEARCHING
            report(v1.Progress(stage=stage, done=done, total=len(ranges), best_score=best))
    report(v1.Progress(stage=v1.Progress.SCORING, total=1, best_score=best))
    return pipeline.finish(sample, search, candidates, spec)
