"""The search for anchors: prepare once, run restarts anywhere, pick the winner."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from anchorsmith.arrays import F32, F64, I32
from anchorsmith.engine.climb import UNIT, climb, restart
from anchorsmith.engine.compress import Table, compress
from anchorsmith.engine.score import best_scores
from anchorsmith.errors import InputError, Reason

ALGORITHM_REVISION = 1

COARSE_CELLS_AN_ANCHOR = 128
MOST_COARSE_CELLS = 4096
FINE_CELLS = 8192
SWAPS_AN_ANCHOR = 2
MOST_SWAPS = 64
FINALISTS = 4
POLISH_STEP, POLISH_ROUNDS = 0.02, 40


@dataclass(frozen=True)
class Search:
    """All that a restart needs. Its size does not depend on the number of boxes."""

    coarse: Table
    fine: Table
    anchors: int
    match: float
    """0 to maximise IoU; else the ratio score that a box must exceed to count towards fitness."""
    seed: int


@dataclass(frozen=True)
class Candidate:
    restart: int
    objective: int
    """On the coarse table, in fixed point."""
    anchors: F32


def prepare(sizes: F32, weights: I32, anchors: int, match: float, seed: int) -> Search:
    coarse_cells = min(COARSE_CELLS_AN_ANCHOR * anchors, MOST_COARSE_CELLS)
    coarse, fine = compress(sizes, weights, [coarse_cells, FINE_CELLS])
    if fine.cells < anchors:
        raise InputError(
            Reason.TOO_FEW_SIZES,
            f"the {sizes.shape[1]:,} boxes have only {fine.cells} distinct "
            f"{'size' if fine.cells == 1 else 'sizes'}, too few for {anchors} anchors; "
            f"ask for --anchors {fine.cells} or add data",
        )
    return Search(coarse, fine, anchors, match, seed)


def run_restarts(search: Search, restarts: Iterable[int]) -> list[Candidate]:
    """The best few of these restarts. Each draws from (seed, its number) alone."""
    swaps = min(SWAPS_AN_ANCHOR * search.anchors, MOST_SWAPS)
    candidates = []
    for number in restarts:
        random = np.random.default_rng([search.seed, number])
        draws = random.random(search.anchors), random.random((swaps, 2))
        anchors, objective = restart(search.coarse.columns, search.match, *draws)
        candidates.append(Candidate(number, objective, anchors))
    return _finalists(candidates)


def estimate(search: Search, candidate: Candidate) -> float:
    """The candidate's objective on the fine table."""
    one_round = climb(search.fine.columns, candidate.anchors.copy(), search.match, POLISH_STEP, 1)
    return round(one_round / float(UNIT), 6)


def pick(search: Search, candidates: Iterable[Candidate]) -> F64:
    """Polish the finalists and return the best: (k, 2), to 0.01 px, distinct, rising in area."""
    finalists = [candidate.anchors.copy() for candidate in _finalists(candidates)]
    objectives = [
        climb(search.fine.columns, anchors, search.match, POLISH_STEP, POLISH_ROUNDS)
        for anchors in finalists
    ]
    anchors = _rounded_apart(search, finalists[np.argmax(objectives)])
    return anchors[np.lexsort((anchors[:, 0], anchors.prod(axis=1)))]


def _finalists(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda c: (-c.objective, c.restart))[:FINALISTS]


def _rounded_apart(search: Search, anchors: F32) -> F64:
    """Round the anchors. Where two meet, one moves to the size that is served worst."""
    kept = np.unique(_rounded(anchors), axis=0)
    while len(kept) < len(anchors):
        sizes = _rounded(search.fine.columns[:2].T)
        scores, _ = best_scores(sizes.T.astype(np.float32, order="C"), kept, 0.0)
        kept = np.vstack((kept, sizes[scores.argmin()]))
    return kept


def _rounded(sizes: F32) -> F64:
    return np.maximum(sizes.astype(np.float64).round(2), 0.01)
