"""The searching stage, as plain functions that `local` and the workers share.

    list -> read shards (parallel) -> compress -> restarts (parallel) -> pick, polish, score

A task's searches are cut into *units* of some restarts each, which can run anywhere and in any
order. `winners` then picks among the finalists of all units.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

from anchorsmith import v1
from anchorsmith.arrays import F64
from anchorsmith.engine.goal import Search
from anchorsmith.engine.search import Candidate, estimate, pick, restart_seconds, run_restarts
from anchorsmith.tasks.base import Inputs, Postponed, Searches, Solutions

UNIT_SECONDS = 0.05
"""Longer units would keep other jobs waiting."""
UNITS_WANTED = 8
MOST_UNITS = 10_000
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
    total = sum(search.restarts for search in searches.values())
    listed: list[Unit] = []
    room = 0.0
    for place, (name, search) in enumerate(searches.items()):
        seconds = math.inf if isinstance(search, Postponed) else restart_seconds(search)
        # This many restarts of this search fill a unit.
        full = min(total // UNITS_WANTED, int(UNIT_SECONDS / seconds))
        full = max(full, int(least_seconds / seconds), math.ceil(total / MOST_UNITS))
        for first in range(0, search.restarts, full):
            end = min(first + full, search.restarts)
            load = (end - first) / full
            if load > room:
                listed.append([])
                # A little over 1, so that rounding does not push out the last of several loads.
                room = 1.001
            listed[-1].append(Restarts(name, first, end, shows_progress=place == 0))
            room -= load
    return listed


def prepared(search: Search | Postponed, inputs: Callable[[], Inputs]) -> Search:
    """`inputs` is called only for a postponed search, since a worker has to fetch them."""
    if isinstance(search, Postponed):
        trainer = inputs().trainer_for(v1.Spec.FromString(search.spec))
        (search,) = trainer.searches("").values()
    return search


def run_unit(unit: Unit, search_by_name: SearchByName) -> list[Finalists]:
    found = []
    for restarts in unit:
        search = search_by_name(restarts.search)
        numbers = range(restarts.first, restarts.end)
        candidates = run_restarts(search, numbers)
        score = estimate(search, candidates[0]) if restarts.shows_progress else None
        winner = pick(search, candidates) if len(numbers) == search.restarts else None
        found.append(Finalists(restarts.search, candidates, score, winner))
    return found


def winners(search_by_name: SearchByName, by_unit: Iterable[list[Finalists]]) -> Solutions:
    solutions = {}
    undecided = defaultdict[str, list[Candidate]](list)
    for finalists in chain.from_iterable(by_unit):
        if finalists.winner is None:
            undecided[finalists.search] += finalists.candidates
        else:
            solutions[finalists.search] = finalists.winner
    for name, candidates in undecided.items():
        solutions[name] = pick(search_by_name(name), candidates)
    return solutions
