"""The stages of a job after reading, as plain functions that `local` and the workers share.

list -> read shards (parallel) -> compress -> restarts (parallel) -> pick, polish, score
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from anchorsmith import v1
from anchorsmith.dataset.inspection import describe
from anchorsmith.dataset.part import Reading
from anchorsmith.dataset.sample import Sample, from_array, usable_sample
from anchorsmith.engine.compress import GRID_FROM_BOXES
from anchorsmith.engine.goal import Candidate, Search
from anchorsmith.engine.search import pick, run_restarts
from anchorsmith.spec import resolve, variations
from anchorsmith.tasks import fit
from anchorsmith.tasks.check import check
from anchorsmith.tasks.compare import compare
from anchorsmith.tasks.sweep import sweep_of

FEWEST_RESTARTS_A_UNIT, MOST_RESTARTS_A_UNIT = 6, 40


class Inputs:
    """A job's spec and boxes: a reading of each source, or one sample that is ready."""

    def __init__(self, spec: v1.Spec, readings: list[Reading], ready: Sample | None = None) -> None:
        self.spec, self.readings = spec, readings
        self._samples = {0: ready} if ready else {}

    def sample(self, source: int = 0) -> Sample:
        if source not in self._samples:
            self._samples[source] = usable_sample(self.readings[source], self.spec)
        return self._samples[source]

    def fits(self) -> Iterator[tuple[Sample, v1.Spec]]:
        """One for a fit, two for a comparison, and one for each value of a sweep."""
        for place, spec in enumerate(variations(self.spec)):
            if spec.size != self.spec.size:
                yield usable_sample(self.readings[0], spec), spec
            else:
                yield self.sample(place if self.spec.task == v1.Spec.COMPARE else 0), spec


def compress(inputs: Inputs) -> list[Search] | v1.Job:
    """The searches to run; or, for a task that needs none, a job that holds the outcome."""
    spec = inputs.spec
    if spec.task == v1.Spec.INSPECT:
        return v1.Job(inspection=describe(inputs.readings[0], spec))
    if spec.task == v1.Spec.CHECK:
        return v1.Job(check=check(inputs.sample(), spec))
    return [search for sample, each in inputs.fits() for search in fit.searches(sample, each)]


def units(searches: list[Search]) -> list[tuple[int, int, int]]:
    """Which search, and the start and end of its restarts. One is too little work for a task."""
    listed = []
    for place, search in enumerate(searches):
        count = search.goal.restarts
        size = min(max(count // 32, FEWEST_RESTARTS_A_UNIT), MOST_RESTARTS_A_UNIT)
        listed += [(place, start, min(start + size, count)) for start in range(0, count, size)]
    return listed


def finish(inputs: Inputs, searches: list[Search], by_unit: list[list[Candidate]]) -> v1.Job:
    candidates: list[list[Candidate]] = [[] for _ in searches]
    for (place, _, _), some in zip(units(searches), by_unit, strict=True):
        candidates[place] += some
    found, spec = map(pick, searches, candidates), inputs.spec
    results = [
        fit.result_of(sample, list(islice(found, len(fit.goals(each)))), each)
        for sample, each in inputs.fits()
    ]
    if spec.task == v1.Spec.SWEEP:
        return v1.Job(sweep=sweep_of(results, spec))
    if spec.task == v1.Spec.COMPARE:
        on_a, on_b = results
        return v1.Job(comparison=compare(inputs.sample(0), inputs.sample(1), on_a, on_b, spec))
    return v1.Job(result=results[0])


def warm_up(everything: bool = False) -> None:
    """Load the kernels of a fit, or all of them, compiling those that are not cached yet."""
    sizes = np.random.default_rng(0).uniform(1, 640, (GRID_FROM_BOXES + 1, 2))
    cases = [(v1.Spec(), sizes), (v1.Spec(detector="torchvision"), sizes[:64])]
    if everything:
        cases.append((v1.Spec(method=v1.Spec.KMEANS_EUCLIDEAN), sizes[:64]))
        cases.append((v1.Spec(method=v1.Spec.KMEANS_MEDIAN, ceiling=True), sizes[:64]))
    for sent, some in cases:
        sent.restarts = 1
        spec = resolve(sent)
        sample = from_array(some, spec)
        found = [pick(each, run_restarts(each, [0])) for each in fit.searches(sample, spec)]
        fit.result_of(sample, found, spec)
