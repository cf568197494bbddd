"""The search for anchors: prepare once, run restarts anywhere, pick the winner."""

import math
from collections.abc import Iterable
from types import ModuleType

import numpy as np

from anchorsmith.arrays import F32, F64, I32
from anchorsmith.engine import advice, classic, pairs, refit
from anchorsmith.engine.climb import UNIT
from anchorsmith.engine.compress import Table, compress, distinct
from anchorsmith.engine.goal import Candidate, Goal, Search
from anchorsmith.engine.score import table_score
from anchorsmith.errors import InputError, Reason

COARSE_CELLS_AN_ANCHOR = 48, 128
BOXES_A_COARSE_CELL = 9
MOST_COARSE_CELLS = 4096
FINE_CELLS = 8192
FINALISTS = 4
JITTER_STEPS = 8


def prepare(sizes: F32, weights: I32, goal: Goal, scale_jitter: float = 0.0) -> Search:
    """A search for the free anchors that fit these sizes most closely."""
    fewest, most = (cells * goal.anchors for cells in COARSE_CELLS_AN_ANCHOR)
    coarse_cells = min(max(len(weights) // BOXES_A_COARSE_CELL, fewest), most, MOST_COARSE_CELLS)
    coarse, fine = compress(sizes, weights, [coarse_cells, FINE_CELLS])
    if fine.cells < goal.anchors:
        raise InputError(
            Reason.TOO_FEW_SIZES,
            f"the boxes have only {fine.cells} distinct {'size' if fine.cells == 1 else 'sizes'}, "
            f"too few for {goal.anchors} anchors; ask for fewer anchors, or add data",
        )
    if scale_jitter:
        coarse, fine = compress(*_jittered(fine, scale_jitter), [coarse_cells, FINE_CELLS])
    return Search(goal, coarse if goal.method == "climb" else distinct(sizes, weights), fine)


def run_restarts(search: Search, restarts: Iterable[int]) -> list[Candidate]:
    """The best few of these restarts. Each draws from (seed, its number) alone."""
    candidates = []
    for number in restarts:
        random = np.random.default_rng([search.goal.seed, number])
        numbers, score = _method(search).restart(search, random)
        candidates.append(Candidate(number, score, numbers))
    return _finalists(candidates)


def restart_seconds(search: Search) -> float:
    """Roughly, on one core of a server. Only the sizes of units depend on it."""
    goal, cells = search.goal, search.coarse.columns.shape[1]
    if search.brief:
        nanoseconds = 2000
    elif goal.method == "climb":
        nanoseconds = 8 * min(goal.anchors, 40)
    else:
        nanoseconds = 800 if goal.method == "evolve" else 30
    return cells * goal.anchors * nanoseconds / 1e9 or math.inf


def estimate(search: Search, candidate: Candidate) -> float:
    """A candidate's score, for showing progress."""
    if search.brief:
        return round(max(candidate.score, 0) / float(UNIT), 6)
    return round(table_score(search.fine, candidate.numbers, search.goal.objective), 6)


def pick(search: Search, candidates: Iterable[Candidate]) -> F64:
    """Returns the winner's unknowns: its widths and heights, or its scales and ratios."""
    finalists = [candidate.numbers.copy() for candidate in _finalists(candidates)]
    return np.ravel(_method(search).conclude(search, finalists)[0])


def _method(search: Search) -> ModuleType:
    """A method is a module with two functions. `restart` returns some numbers and their score, and
    `conclude` turns the numbers of the best restarts into a shortlist."""
    if search.brief:
        return advice if search.brief.sparing or search.brief.terms.form.ratios else refit
    return pairs if search.goal.method == "climb" else classic


def _finalists(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda c: (-c.score, c.restart))[:FINALISTS]


def _jittered(table: Table, jitter: float) -> tuple[F32, I32]:
    """The sizes at scales spread evenly from 1 - jitter to 1 + jitter."""
    columns = table.columns[:, : table.cells]
    scales = 1 + jitter * ((np.arange(JITTER_STEPS) * 2 + 1) / JITTER_STEPS - 1)
    sizes = np.hstack([columns[:2] * scale for scale in scales]).astype(np.float32)
    weights = np.maximum(columns[2] * (2**30 / JITTER_STEPS), 1).astype(np.int32)
    return sizes, np.tile(weights, JITTER_STEPS)
