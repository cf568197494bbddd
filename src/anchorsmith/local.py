"""A fit in this process: the stages that the workers run, without a queue."""

import os
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Unpack

from numpy.typing import ArrayLike

from anchorsmith import v1
from anchorsmith.cores import spread
from anchorsmith.dataset.part import Part
from anchorsmith.dataset.plan import plan
from anchorsmith.dataset.sample import Sample, from_array, from_parts
from anchorsmith.dataset.shard import read_shard
from anchorsmith.options import Location, Options, to_spec
from anchorsmith.result import Result
from anchorsmith.spec import resolve
from anchorsmith.storage.locate import Locator

OnProgress = Callable[[v1.Progress], None]


def fit(
    source: Location | ArrayLike, *, progress: OnProgress | None = None, **options: Unpack[Options]
) -> Result:
    """Fit anchors to a dataset, or to an (n, 2) array of widths and heights in input pixels.

    Raises `InputError` for bad options or data, and `ServiceError` when storage fails.
    """
    report = progress or (lambda _: None)
    if isinstance(source, str | os.PathLike):
        spec = resolve(to_spec(source, options))
        sample = read_sample(spec, report)
    else:
        spec = resolve(to_spec("", options))
        sample = from_array(source)
    return Result(_fit(sample, spec, report))


def read_sample(spec: v1.Spec, report: OnProgress) -> Sample:
    report(v1.Progress(stage=v1.Progress.LISTING, total=1))
    locator = Locator(roots=None)
    overview, shards = plan(spec, locator)
    report(v1.Progress(stage=v1.Progress.READING, total=len(shards)))
    parts: list[Part] = []
    with spread(partial(read_shard, spec=spec, locator=locator), shards, holds_gil=True) as results:
        # Importing numba takes as long as reading thousands of files, so the two overlap.
        import_module("anchorsmith.pipeline")
        for done, read in enumerate(results, 1):
            parts += read
            report(v1.Progress(stage=v1.Progress.READING, done=done, total=len(shards)))
    return from_parts(overview, parts, spec)


def _fit(sample: Sample, spec: v1.Spec, report: OnProgress) -> v1.AnchorSet:
    from anchorsmith import pipeline
    from anchorsmith.engine.search import Candidate, estimate, run_restarts

    report(v1.Progress(stage=v1.Progress.COMPRESSING, total=1))
    search = pipeline.compress(sample, spec)
    ranges = pipeline.restart_ranges(spec)
    candidates: list[Candidate] = []
    best = 0.0
    with spread(partial(run_restarts, search), ranges, holds_gil=False) as results:
        for done, found in enumerate(results, 1):
            candidates += found
            best = max(best, estimate(search, found[0]))
            stage = v1.Progress.SEARCHING
            report(v1.Progress(stage=stage, done=done, total=len(ranges), best_score=best))
    report(v1.Progress(stage=v1.Progress.SCORING, total=1, best_score=best))
    return pipeline.finish(sample, search, candidates, spec)
