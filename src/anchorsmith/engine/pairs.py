"""Anchors whose widths and heights are all free."""

import numpy as np

from anchorsmith.arrays import F32, F64
from anchorsmith.engine import climb
from anchorsmith.engine.goal import Goal, Search, Solution
from anchorsmith.engine.score import table_score

SWAPS_AN_ANCHOR = 2
MOST_SWAPS = 64
ROUNDING_MATTERS_PX = 40
"""Below this, the nearest whole pixel is not always the best one."""


def restart(search: Search, random: np.random.Generator) -> tuple[F32, int]:
    goal = search.goal
    swaps = min(SWAPS_AN_ANCHOR * goal.anchors, MOST_SWAPS)
    draws = random.random(goal.anchors), random.random((swaps, 2))
    return climb.restart(search.coarse.columns, goal.objective, _floors(goal), *draws)


def conclude(search: Search, finalists: list[F32]) -> Solution:
    """Polish the finalists and round the best."""
    goal, table = search.goal, search.fine.columns
    scores = [
        climb.climb(
            table, anchors, goal.objective, _floors(goal), climb.POLISH_STEP, climb.POLISH_ROUNDS
        )
        for anchors in finalists
    ]
    anchors = rounded(finalists[np.argmax(scores)], goal)
    return Solution(_best_whole_pixels(search, anchors) if goal.whole_pixels else anchors)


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


def _best_whole_pixels(search: Search, anchors: F64) -> F64:
    floors, objective = _floors(search.goal), search.goal.objective
    record = table_score(search.fine, anchors, objective)
    for j, side in np.argwhere(anchors < ROUNDING_MATTERS_PX):
        for change in (-1, 1):
            trial = anchors.copy()
            trial[j, side] += change
            repeated = (anchors == trial[j]).all(axis=1).any()
            allowed = not repeated and trial[j].prod() >= max(floors[j], 1)
            if allowed and (score := table_score(search.fine, trial, objective)) > record:
                anchors, record = trial, score
    return _by_area(anchors)


def _floors(goal: Goal) -> F32:
    """The least area of the smallest anchor, of the second smallest, and so on."""
    areas = np.square(np.array(goal.level_floors(), np.float32))
    return np.repeat(areas, goal.anchors // len(goal.strides))


def _by_area(anchors: F64) -> F64:
    return anchors[np.lexsort((anchors[:, 0], anchors.prod(axis=1)))]
