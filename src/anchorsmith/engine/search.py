"""The search for anchors: prepare once, run restarts anywhere, pick the winner."""

import math
from collections.abc import Iterable
from typing import Protocol

import numpy as np

from anchorsmith.arrays import F32, I32
from anchorsmith.engine import classic, crossed, pairs, replacing
from anchorsmith.engine.climb import UNIT
from anchorsmith.engine.compress import Table, compress, distinct
from anchorsmith.engine.goal import Candidate, Goal, Search, Solution
from anchorsmith.engine.score import table_score
from anchorsmith.errors import InputError, Reason

ALGORITHM_REVISION = 3

COARSE_CELLS_AN_ANCHOR = 48, 128
BOXES_A_COARSE_CELL = 9
MOST_COARSE_CELLS = 4096
FINE_CELLS = 8192
FINALISTS = 4
JITTER_STEPS = 8


class Method(Protocol):
    def restart(self, search: Search, random: np.random.Generator) -> tuple[F32, int]:
        """Anchors and their score, in fixed point."""

    def conclude(self, search: Search, finalists: list[F32]) -> list[Solution]:
        """A shortlist. It has the best first, as `finalists` has."""


def prepare(sizes: F32, weights: I32, goal: Goal, scale_jitter: float = 0.0) -> Search:
    fewest, most = (cells * goal.anchors for cells in COARSE_CELLS_AN_ANCHOR)
    coarse_cells = min(max(len(weights) // BOXES_A_COARSE_CELL, fewest), most, MOST_COARSE_CELLS)
    coarse, fine = compress(sizes, weights, [coarse_cells, FINE_CELLS])
    if fine.cells < goal.anchors:
        raise InputError(
            Reason.TOO_FEW_SIZES,
            f"the boxes, {sizes.shape[1]:,} in all, have only {fine.cells} distinct "
            f"{'size' if fine.cells == 1 else 'sizes'}, too few for {goal.anchors} anchors; "
            "ask for fewer anchors, or add data",
        )
    if scale_jitter:
        coarse, fine = compress(*_jittered(fine, scale_jitter), [coarse_cells, FINE_CELLS])
    return Search(goal, coarse if goal.method == "climb" else distinct(sizes, weights), fine)


def run_restarts(search: Search, restarts: Iterable[int]) -> list[Candidate]:
    """The best few of these restarts. Each draws from (seed, its number) alone."""
    candidates = []
    for number in restarts:
        random = np.random.default_rng([search.goal.seed, number])
        anchors, score = _method(search.goal).restart(search, random)
        candidates.append(Candidate(number, score, anchors))
    return _finalists(candidates)


def restart_seconds(search: Search) -> float:
    """Roughly, on one core of a server. Only the sizes of units depend on it."""
    goal, cells = search.goal, search.coarse.columns.shape[1]
    if goal.method == "climb":
        nanoseconds = 50 if goal.trainer else 8 * min(goal.anchors, 40)
    else:
        nanoseconds = 800 if goal.method == "evolve" else 30
    return cells * goal.anchors * nanoseconds / 1e9 or math.inf


def estimate(search: Search, candidate: Candidate) -> float:
    if search.goal.trainer:
        return round(candidate.score / float(UNIT), 6)
    return round(table_score(search.fine, candidate.anchors, search.goal.objective), 6)


def pick(search: Search, candidates: Iterable[Candidate]) -> list[Solution]:
    finalists = [candidate.anchors.copy() for candidate in _finalists(candidates)]
    return _method(search.goal).conclude(search, finalists)


def _method(goal: Goal) -> Method:
    if goal.method != "climb":
        return classic
    if goal.form != "pairs":
        return crossed
    return replacing if goal.trainer else pairs


def _finalists(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda c: (-c.score, c.restart))[:FINALISTS]


def _jittered(table: Table, jitter: float) -> tuple[F32, I32]:
    """The sizes at scales spread evenly from 1 - jitter to 1 + jitter."""
    columns = table.columns[:, : table.cells]
    scales = 1 + jitter * ((np.arange(JITTER_STEPS) * 2 + 1) / JITTER_STEPS - 1)
    sizes = np.hstack([columns[:2] * scale for scale in scales]).astype(np.float32)
    weights = np.maximum(columns[2] * (2**30 / JITTER_STEPS), 1).astype(np.int32)
    return sizes, np.tile(weights, JITTER_STEPS)
