"""The search for anchors: prepare once, run restarts anywhere, pick the winner.

A *method* is a module with two functions. `restart(search, random)` returns some numbers and their
score in fixed point. `pick(search, finalists)` is given the numbers of the best restarts, the best
first, and returns the winner's.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from types import ModuleType

import numpy as np

from anchorsmith.arrays import F32, F64, I32, Floats
from anchorsmith.engine import advice, classic, pairs, refit
from anchorsmith.engine.compress import compress, distinct
from anchorsmith.engine.goal import Goal, Search
from anchorsmith.engine.kernel import UNIT, WEIGHT
from anchorsmith.engine.score import table_score
from anchorsmith.errors import InputError, Reason

# The coarse table has a cell for so many boxes, within these bounds.
BOXES_A_COARSE_CELL = 9
FEWEST_CELLS_AN_ANCHOR = 48
MOST_CELLS_AN_ANCHOR = 128
MOST_COARSE_CELLS = 4096

FINE_CELLS = 8192
FINALISTS = 4
JITTER_STEPS = 8


@dataclass(frozen=True)
class Candidate:
    """What one restart found."""

    restart: int
    score: int
    """In fixed point."""
    numbers: Floats
    """Anchors, or the unknowns that they follow from."""


def prepare(sizes: F32, weights: I32, goal: Goal, scale_jitter: float = 0.0) -> Search:
    """Returns a search for the free anchors that fit these sizes most closely."""
    wanted = max(len(weights) // BOXES_A_COARSE_CELL, FEWEST_CELLS_AN_ANCHOR * goal.anchors)
    cell_counts = [min(wanted, MOST_CELLS_AN_ANCHOR * goal.anchors, MOST_COARSE_CELLS), FINE_CELLS]
    coarse, fine = compress(sizes, weights, cell_counts)
    cells = fine.shape[1]
    if cells < goal.anchors:
        raise InputError(
            Reason.TOO_FEW_SIZES,
            f"the boxes have only {cells} distinct {'size' if cells == 1 else 'sizes'}, "
            f"too few for {goal.anchors} anchors; ask for fewer anchors, or add data",
        )
    if scale_jitter:
        coarse, fine = compress(*_jittered(fine, scale_jitter), cell_counts)
    if goal.method != "climb":
        coarse = distinct(sizes, weights)
    return Search(goal, coarse, fine)


def run_restarts(search: Search, restarts: Iterable[int]) -> list[Candidate]:
    """Returns the best few of these restarts. Each depends only on the seed and its own number."""
    candidates = []
    for number in restarts:
        random = np.random.default_rng([search.goal.seed, number])
        numbers, score = _method(search).restart(search, random)
        candidates.append(Candidate(number, score, numbers))
    return _finalists(candidates)


def pick(search: Search, candidates: Iterable[Candidate]) -> F64:
    """Returns the winner's unknowns: its widths and heights, or its scales and ratios."""
    finalists = [candidate.numbers.copy() for candidate in _finalists(candidates)]
    return np.ravel(_method(search).pick(search, finalists))


def restart_seconds(search: Search) -> float:
    """Roughly, on one core of a server. Only the sizes of units depend on it."""
    goal = search.goal
    # These are for each pair of a cell and an anchor.
    if search.brief:
        nanoseconds = 2000
    elif goal.method == "climb":
        nanoseconds = 8 * min(goal.anchors, 40)
    elif goal.method == "evolve":
        nanoseconds = 800
    else:
        nanoseconds = 30
    return len(search.coarse[WEIGHT]) * goal.anchors * nanoseconds / 1e9


def estimate(search: Search, candidate: Candidate) -> float:
    """Returns a candidate's score from 0 to 1, for showing progress."""
    if search.brief:
        return round(max(candidate.score, 0) / float(UNIT), 6)
    return round(table_score(search.fine, candidate.numbers, search.goal.objective), 6)


def _method(search: Search) -> ModuleType:
    brief = search.brief
    if not brief:
        return pairs if search.goal.method == "climb" else classic
    if brief.is_repair or brief.valuation.formula.ratios:
        return advice
    return refit


def _finalists(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda each: (-each.score, each.restart))[:FINALISTS]


def _jittered(table: F32, jitter: float) -> tuple[F32, I32]:
    """Returns sizes and weights: the table's, at scales spread evenly over 1 ± jitter."""
    scales = 1 + jitter * (np.arange(1 - JITTER_STEPS, JITTER_STEPS, 2) / JITTER_STEPS)
    sizes = np.hstack([table[:WEIGHT] * scale for scale in scales], dtype=np.float32)
    weights = np.maximum(table[WEIGHT] * (2**30 / JITTER_STEPS), 1).astype(np.int32)
    return sizes, np.tile(weights, JITTER_STEPS)
