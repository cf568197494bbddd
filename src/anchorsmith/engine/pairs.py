"""Anchors whose widths and heights are all free, fitted as closely as they can be."""

import numpy as np

from anchorsmith.arrays import F32, F64
from anchorsmith.engine import climb
from anchorsmith.engine.goal import Goal, Search

SWAPS_AN_ANCHOR = 2
MOST_SWAPS = 64


def restart(search: Search, random: np.random.Generator) -> tuple[F32, int]:
    goal = search.goal
    swaps = min(SWAPS_AN_ANCHOR * goal.anchors, MOST_SWAPS)
    draws = random.random(goal.anchors), random.random((swaps, 2))
    return climb.restart(search.coarse.columns, goal.objective, _floors(goal), *draws)


def conclude(search: Search, finalists: list[F32]) -> list[F64]:
    """Polish the finalists and round the best."""
    goal, table = search.goal, search.fine.columns
    scores = [
        climb.climb(
            table, anchors, goal.objective, _floors(goal), climb.POLISH_STEP, climb.POLISH_ROUNDS
        )
        for anchors in finalists
    ]
    return [rounded(finalists[np.argmax(scores)], goal)]


def rounded(anchors: F32 | F64, goal: Goal) -> F64:
    """To whole pixels or to hundredths: rising in area, distinct, and on or above their floors."""
    unit = 1 if goal.whole_pixels else 100
    kept: list[list[float]] = []
    for sides, floor in zip(_by_area(anchors.astype(float)), _floors(goal).tolist(), strict=True):
        units = np.maximum(np.rint(sides * unit), 1).tolist()
        while units in kept or units[0] * units[1] < floor * unit**2:
            units[units.index(max(units))] += 1
        kept.append(units)
    return _by_area(np.array(kept) / unit)


def _floors(goal: Goal) -> F32:
    """The least area of the smallest anchor, of the second smallest, and so on."""
    areas = np.square(np.array(goal.floors, np.float32))
    return np.repeat(areas, goal.anchors // len(goal.floors))


def _by_area(anchors: F64) -> F64:
    return anchors[np.lexsort((anchors[:, 0], anchors.prod(axis=1)))]
