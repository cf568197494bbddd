"""The method that fits all of a detector's widths and heights to its training boxes.

A restart first fits them as closely as it can. The closest anchors may miss more boxes than those
in use, since rare sizes hardly count in a mean. In that case the anchors are moved, with more and
more weight on reach, until they miss no more. The weight then falls again, and each move that still
misses no more is kept.
"""

import numpy as np

from anchorsmith.arrays import F64
from anchorsmith.engine import pairs, replacing
from anchorsmith.engine.gains import loses_none_overall
from anchorsmith.engine.goal import Search
from anchorsmith.engine.kernel import UNIT
from anchorsmith.engine.score import table_score

STARTS = 6
REACH_WEIGHTS = (0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.99)
STEP = 0.16


def restart(search: Search, random: np.random.Generator) -> tuple[F64, int]:
    """Anchors that still miss more than those in use score under 0, by the share that they miss."""
    brief = search.for_detector()
    goal = search.goal
    table = search.fine

    def moved(anchors: F64, slot: int, reach_weight: float) -> F64:
        trial = anchors.copy()
        valuation = brief.valuation._replace(reach_weight=reach_weight)
        replacing.improve_anchor(table, trial.ravel(), slot, valuation, STEP)
        return pairs.rounded(trial, goal)

    def misses_more(anchors: F64) -> bool:
        return not loses_none_overall(brief.current, brief.matcher.coverage(anchors))

    starts = [pairs.restart(search, random) for _ in range(STARTS)]
    closest, _ = max(reversed(starts), key=lambda anchors_and_score: anchors_and_score[1])
    anchors = pairs.pick(search, [closest])

    weights_used = []
    for reach_weight in REACH_WEIGHTS:
        if not misses_more(anchors):
            break
        weights_used.append(reach_weight)
        for slot in range(goal.anchors):
            anchors = moved(anchors, slot, reach_weight)

    if misses_more(anchors):
        # No small move reaches a distant cluster, so anchors are replaced until it is served.
        for unknowns in replacing.propose(table, anchors.ravel(), brief.valuation, random):
            anchors = pairs.rounded(unknowns.reshape(-1, 2), goal)
            if not misses_more(anchors):
                break
        else:
            return anchors, int((brief.matcher.coverage(anchors).recall - 1) * UNIT)

    for reach_weight in reversed(weights_used):
        for slot in range(goal.anchors):
            trial = moved(anchors, slot, reach_weight / 2)
            if not misses_more(trial):
                anchors = trial
    return anchors, int(table_score(table, anchors, goal.objective) * UNIT)


def pick(search: Search, finalists: list[F64]) -> F64:
    return finalists[0]
