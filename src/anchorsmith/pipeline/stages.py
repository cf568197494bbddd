"""The stages of a job after reading, as plain functions that `local` and the workers share.

list -> read shards (parallel) -> compress -> restarts (parallel) -> pick, polish, score
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from anchorsmith import v1
from anchorsmith.dataset.boxes import from_array
from anchorsmith.engine.compress import GRID_FROM_BOXES
from anchorsmith.engine.goal import Candidate, Search
from anchorsmith.engine.search import estimate, pick, run_restarts
from anchorsmith.spec.resolve import resolve
from anchorsmith.tasks.base import Inputs, Searches, job_with_outcome, module_of

FEWEST_RESTARTS_A_UNIT, MOST_RESTARTS_A_UNIT = 6, 40


@dataclass(frozen=True)
class Restarts:
    """A unit of searching. One restart is too little work for a message."""

    search: str
    first: int
    end: int
    shows_progress: bool


@dataclass(frozen=True)
class Finalists:
    """What a unit of searching found."""

    search: str
    candidates: list[Candidate]
    score: float | None
    """For progress."""


def units(searches: Searches) -> list[Restarts]:
    listed = []
    for place, (name, search) in enumerate(searches.items()):
        count = search.goal.restarts
        size = min(max(count // 32, FEWEST_RESTARTS_A_UNIT), MOST_RESTARTS_A_UNIT)
        listed += [
            Restarts(name, first, min(first + size, count), place == 0)
            for first in range(0, count, size)
        ]
    return listed


def run_unit(unit: Restarts, search: Search) -> Finalists:
    candidates = run_restarts(search, range(unit.first, unit.end))
    score = estimate(search, candidates[0]) if unit.shows_progress else None
    return Finalists(unit.search, candidates, score)


def finish(inputs: Inputs, searches: Searches, by_unit: Iterable[Finalists]) -> v1.Job:
    """A job that holds nothing but the outcome."""
    candidates: dict[str, list[Candidate]] = defaultdict(list)
    for finalists in by_unit:
        candidates[finalists.search] += finalists.candidates
    return job_with_outcome(
        inputs, {name: pick(searches[name], candidates[name]) for name in searches}
    )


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
        inputs = Inputs(spec, [], from_array(some, spec))
        searches = module_of(spec).searches(inputs)
        finish(
            inputs, searches, [run_unit(unit, searches[unit.search]) for unit in units(searches)]
        )
