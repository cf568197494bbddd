"""Fits all of a detector's widths and heights to its training boxes.

A restart first fits them as closely as it can. The closest anchors may miss more boxes than those
in use, since rare sizes hardly count in a mean. In that case the anchors are moved, with more and
more weight on reach, until they miss no more. The weight then falls again, and each move that still
misses no more is kept.
"""

from dataclasses import replace
from operator import itemgetter

import numpy as np

from anchorsmith.arrays import F64
from anchorsmith.engine import pairs, replacing
from anchorsmith.engine.assignment import Assignment
from anchorsmith.engine.climb import UNIT
from anchorsmith.engine.gains import loses_none_overall
from anchorsmith.engine.goal import Search
from anchorsmith.engine.pattern import move
from anchorsmith.engine.score import table_score

STARTS = 6
REACH_WEIGHTS = (0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.99)
STEP = 0.16


def restart(search: Search, random: np.random.Generator) -> tuple[F64, int]:
    """Anchors that still miss more get a score under 0, by how many they miss."""
    brief, goal = search.for_detector(), search.goal
    assignment = Assignment(brief.boxes, brief.trainer)
    found = sorted((pairs.restart(search, random) for _ in range(STARTS)), key=itemgetter(1))
    (anchors,) = pairs.conclude(search, [found[-1][0]])

    def moved(slot: int, reach_weight: float) -> F64:
        unknowns = anchors.flatten()
        terms = brief.terms._replace(reach_weight=reach_weight)
        move(search.fine.columns, unknowns, 2 * slot, 2, terms, STEP)
        return pairs.rounded(unknowns.reshape(-1, 2), goal)

    def misses_no_more(anchors: F64) -> bool:
        return loses_none_overall(brief.current, assignment.coverage(anchors))

    tried = []
    for reach_weight in REACH_WEIGHTS:
        if misses_no_more(anchors):
            break
        tried.append(reach_weight)
        for slot in range(goal.anchors):
            anchors = moved(slot, reach_weight)
    if not misses_no_more(anchors):
        # No small move reaches a distant cluster, so anchors are replaced until it is served.
        start = replace(brief, start=anchors.ravel())
        chain, _ = replacing.restart(replace(search, coarse=search.fine, brief=start), random)
        for unknowns in chain:
            if misses_no_more(anchors := pairs.rounded(unknowns.reshape(-1, 2), goal)):
                break
    if not misses_no_more(anchors):
        return anchors, int((assignment.coverage(anchors).overall - 1) * UNIT)
    for reach_weight in tried[::-1]:
        for slot in range(goal.anchors):
            if misses_no_more(trial := moved(slot, reach_weight / 2)):
                anchors = trial
    return anchors, int(table_score(search.fine, anchors, goal.objective) * UNIT)


def conclude(search: Search, finalists: list[F64]) -> list[F64]:
    return finalists
