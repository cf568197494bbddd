"""The stages of a job after reading, as plain functions that `local` and the workers share.

list -> read shards (parallel) -> compress -> restarts (parallel) -> pick, polish, score
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64
from anchorsmith.dataset.boxes import from_array
from anchorsmith.engine.compress import GRID_FROM_BOXES
from anchorsmith.engine.goal import Candidate, Search
from anchorsmith.engine.search import estimate, pick, restart_seconds, run_restarts
from anchorsmith.spec.resolve import resolve
from anchorsmith.tasks.base import Inputs, Searches, Solutions, job_with_outcome, module_of

UNIT_SECONDS = 0.05
UNITS_WANTED, MOST_UNITS = 8, 10_000
SHORTEST_UNIT_SECONDS = 0.002
"""In-process. A shorter one is not worth a thread."""


@dataclass(frozen=True)
class Restarts:
    """A range of one search's restarts."""

    search: str
    first: int
    end: int
    shows_progress: bool


@dataclass(frozen=True)
class Finalists:
    """The best of such a range."""

    search: str
    candidates: list[Candidate]
    score: float | None
    """For progress."""
    winner: F64 | None
    """If the range was the whole search, the winner is polished in the same unit."""


Unit = list[Restarts]
SearchByName = Callable[[str], Search]


def units(searches: Searches, least_seconds: float = SHORTEST_UNIT_SECONDS) -> list[Unit]:
    """Cuts the searches into units that are short enough for jobs to take turns.

    Each unit has a cost, so small searches share one, and none is cut below `least_seconds`.
    """
    total = sum(search.goal.restarts for search in searches.values())
    listed: list[Unit] = []
    room = 0.0
    for place, (name, search) in enumerate(searches.items()):
        seconds = restart_seconds(search)
        fewest = max(int(least_seconds / seconds), math.ceil(total / MOST_UNITS))
        size = max(min(total // UNITS_WANTED, int(UNIT_SECONDS / seconds)), fewest)
        for first in range(0, search.goal.restarts, size):
            end = min(first + size, search.goal.restarts)
            if (load := (end - first) / size) > room:
                listed.append([])
                room = 1.001
            listed[-1].append(Restarts(name, first, end, shows_progress=place == 0))
            room -= load
    return listed


def with_tables(name: str, search: Search, inputs: Callable[[], Inputs]) -> Search:
    """The search, with its tables if it was left without them."""
    if search.fine.cells:
        return search
    return module_of(inputs().spec).search(inputs(), name) or search


def run_unit(unit: Unit, search_by_name: SearchByName) -> list[Finalists]:
    found = []
    for restarts in unit:
        search = search_by_name(restarts.search)
        candidates = run_restarts(search, range(restarts.first, restarts.end))
        score = estimate(search, candidates[0]) if restarts.shows_progress else None
        whole = restarts.end - restarts.first == search.goal.restarts
        winner = pick(search, candidates) if whole else None
        found.append(Finalists(restarts.search, candidates, score, winner))
    return found


def winners(search_by_name: SearchByName, by_unit: Iterable[list[Finalists]]) -> Solutions:
    solutions = {}
    candidates = defaultdict[str, list[Candidate]](list)
    for finalists in chain.from_iterable(by_unit):
        if finalists.winner is not None:
            solutions[finalists.search] = finalists.winner
        else:
            candidates[finalists.search] += finalists.candidates
    return solutions | {name: pick(search_by_name(name), some) for name, some in candidates.items()}


def later_searches(inputs: Inputs, solutions: Solutions) -> Searches:
    """Those that had to wait for these solutions. Only a comparison has any."""
    module = module_of(inputs.spec)
    return module.later_searches(inputs, solutions) if hasattr(module, "later_searches") else {}


def warm_up(everything: bool = False) -> None:
    """Load the kernels of a fit, or all of them, compiling those that are not cached yet."""
    sizes = np.random.default_rng(0).uniform(1, 640, (GRID_FROM_BOXES + 1, 2))
    cases = [
        (v1.Spec(), sizes),
        *((v1.Spec(detector=name), sizes[:64] / (1, 9)) for name in ("yolov5", "tensorflow")),
    ]
    if everything:
        cases.append((v1.Spec(method=v1.Spec.KMEANS_EUCLIDEAN), sizes[:64]))
        cases.append((v1.Spec(method=v1.Spec.KMEANS_MEDIAN, ceiling=True), sizes[:64]))
    for sent, some in cases:
        sent.restarts = 1
        spec = resolve(sent)
        inputs = Inputs(spec, [], from_array(some, spec))
        searches = module_of(spec).searches(inputs)
        by_name = searches.__getitem__
        found = [run_unit(unit, by_name) for unit in units(searches)]
        job_with_outcome(inputs, winners(by_name, found))
