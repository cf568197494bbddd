"""The stages of a job after reading, as plain functions that `local` and the workers share.

list -> read shards (parallel) -> compress -> restarts (parallel) -> pick, polish, score
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from anchorsmith import v1
from anchorsmith.dataset.inspection import describe
from anchorsmith.dataset.part import Reading
from anchorsmith.dataset.sample import Sample, from_array, usable_sample
from anchorsmith.engine.compress import GRID_FROM_BOXES
from anchorsmith.engine.goal import Candidate, Search
from anchorsmith.engine.search import pick, run_restarts
from anchorsmith.spec import resolve
from anchorsmith.tasks import fit
from anchorsmith.tasks.check import check

FEWEST_RESTARTS_A_UNIT, MOST_RESTARTS_A_UNIT = 4, 40


@dataclass(frozen=True)
class Inputs:
    spec: v1.Spec
    readings: list[Reading]
    sample: Callable[[], Sample]

    @classmethod
    def of(cls, spec: v1.Spec, readings: list[Reading]) -> "Inputs":
        return cls(spec, readings, cache(lambda: usable_sample(readings[0], spec)))


def compress(inputs: Inputs) -> list[Search] | v1.Job:
    """The searches to run; or, for a task that needs none, a job that holds the outcome."""
    spec = inputs.spec
    if spec.task == v1.Spec.INSPECT:
        return v1.Job(inspection=describe(inputs.readings[0], spec))
    if spec.task == v1.Spec.CHECK:
        return v1.Job(check=check(inputs.sample(), spec))
    return fit.searches(inputs.sample(), spec)


def units(searches: int, spec: v1.Spec) -> list[tuple[int, range]]:
    """Which search, and which of its restarts. One restart is too little work for a task."""
    size = min(max(spec.restarts // 32, FEWEST_RESTARTS_A_UNIT), MOST_RESTARTS_A_UNIT)
    ranges = [range(spec.restarts)[start : start + size] for start in range(0, spec.restarts, size)]
    return [(search, restarts) for search in range(searches) for restarts in ranges]


def finish(inputs: Inputs, searches: list[Search], by_unit: list[list[Candidate]]) -> v1.Job:
    candidates: list[list[Candidate]] = [[] for _ in searches]
    for (search, _), some in zip(units(len(searches), inputs.spec), by_unit, strict=True):
        candidates[search] += some
    found = list(map(pick, searches, candidates))
    return v1.Job(result=fit.result_of(inputs.sample(), found, inputs.spec))


def warm_up() -> None:
    """Load every kernel, compiling those that are not cached yet."""
    sizes = np.random.default_rng(0).uniform(1, 640, (GRID_FROM_BOXES + 1, 2))
    for options in ({}, {"detector": "torchvision"}):
        spec = resolve(v1.Spec(restarts=1, **options))  # type: ignore[arg-type]
        sample = from_array(sizes, spec)
        searches = fit.searches(sample, spec)
        fit.result_of(sample, [pick(each, run_restarts(each, [0])) for each in searches], spec)
