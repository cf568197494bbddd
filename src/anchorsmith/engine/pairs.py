"""The default method: free widths and heights, fitted as closely as they can be.

Each restart climbs on the coarse table. The best few are polished on the fine one, and the best of
those is rounded.
"""

import numpy as np

from anchorsmith.arrays import F32, F64, Floats
from anchorsmith.engine import climb
from anchorsmith.engine.goal import Goal, Search
from anchorsmith.engine.kernel import WIDTH

SWAPS_AN_ANCHOR = 2
MOST_SWAPS = 64
POLISH_STEP = 0.02
POLISH_ROUNDS = 40


def restart(search: Search, random: np.random.Generator) -> tuple[F32, int]:
    goal = search.goal
    seed_draws = random.random(goal.anchors)
    swap_draws = random.random((min(SWAPS_AN_ANCHOR * goal.anchors, MOST_SWAPS), 2))
    return climb.restart(search.coarse, goal.objective, _floors(goal), seed_draws, swap_draws)


def pick(search: Search, finalists: list[F32]) -> F64:
    goal = search.goal
    scores = [
        climb.climb(search.fine, anchors, goal.objective, _floors(goal), POLISH_STEP, POLISH_ROUNDS)
        for anchors in finalists
    ]
    return rounded(finalists[np.argmax(scores)], goal)


def rounded(anchors: Floats, goal: Goal) -> F64:
    """To whole pixels or to hundredths: rising in area, distinct, and on or above their floors."""
    ticks_a_pixel = 1 if goal.whole_pixels else 100
    exact = _by_area(anchors.astype(float))
    in_ticks = np.maximum(np.rint(exact * ticks_a_pixel), 1).tolist()
    kept: list[tuple[float, float]] = []
    for (w, h), floor in zip(in_ticks, _floors(goal).tolist(), strict=True):
        # The longer side grows, since that changes the shape least.
        while (w, h) in kept or w * h < floor * ticks_a_pixel**2:
            if w >= h:
                w += 1
            else:
                h += 1
        kept.append((w, h))
    return _by_area(np.divide(kept, ticks_a_pixel))


def _floors(goal: Goal) -> F32:
    """Returns the least area of the smallest anchor, of the second smallest, and so on."""
    areas = np.square(goal.floors, dtype=np.float32)
    return np.repeat(areas, goal.anchors // len(areas))


def _by_area(anchors: F64) -> F64:
    return anchors[np.lexsort((anchors[:, WIDTH], anchors.prod(axis=1)))]
