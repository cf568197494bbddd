"""The pattern search that improves a detector's anchors, whatever form its config gives them.

A `Formula` says how the anchors follow from the unknowns, and a `Valuation` what they are *worth*.
A box is worth most when it is within an anchor's reach, and a little more the closer an anchor
fits. The search steps an unknown up or down while that raises the weighted mean of those worths,
and halves the step when no move does.

Tables are as in `matching`, with weights that add up to 1.
"""

from typing import NamedTuple

import numpy as np

from anchorsmith.arrays import F32, F64, I32, I64, Mask
from anchorsmith.engine.kernel import HALF, HEIGHT, ONE, WEIGHT, WIDTH, ZERO, kernel
from anchorsmith.engine.matching import extend_reach
from anchorsmith.engine.score import pair_score, weighted_sum

RAMP = 0.15
"""Being in reach fades in over this share of the threshold, so that there is a slope to follow."""
LAST_STEP = 0.02

# The rows of `best`, which has what the best anchor so far does for each box.
REACH = 0
FIT = 1


class Formula(NamedTuple):
    """Each side of an anchor is a factor times a power of each unknown. Most powers are 0."""

    factors: F64
    """(anchors, 2)"""
    powers: F64
    """(anchors, 2, unknowns)"""
    longest: F64
    """The width and the height that an anchor is cut to."""
    grain: float
    """Sides are rounded to multiples of this."""
    short_sides: F64
    """(anchors, 2): the shorter side of an anchor that moves is at least the first, and under the
    second."""
    limits: F64
    """(unknowns, 3): the least value, the greatest, and the *ticks* in 1. A new value is a whole
    number of ticks."""
    follows: Mask
    """Whether each unknown must stay above the one before."""
    ratios: int
    """How many of the unknowns, at the end, are aspect ratios. 0 for widths and heights."""


class Valuation(NamedTuple):
    """All that the worth of some unknowns depends on, beside the boxes."""

    formula: Formula
    levels: I32
    """This and the next two are copied from the `Matcher`, which a kernel cannot take."""
    on_grid: bool
    threshold: float
    fit_is_reach: bool
    """Whether the objective is the score that reach goes by. If not, it is the other score."""
    reach_weight: float
    """The part of a box's worth that is for being within reach. The rest is for a close fit."""


def anchors_of(unknowns: F64, formula: Formula) -> F64:
    """Returns (anchors, 2). Widths and heights are handed back exactly as they are."""
    if not formula.ratios:
        return unknowns.reshape(-1, 2)
    return _all_sides(unknowns, formula).round(2)


@kernel
def worth_of(table: F32, unknowns: F64, valuation: Valuation) -> int:
    """In fixed point."""
    return weighted_sum(table[WEIGHT], box_worths(table, unknowns, valuation))


@kernel
def box_worths(table: F32, unknowns: F64, valuation: Valuation) -> F32:
    """Returns the worth of each cell, from 0 to 1."""
    best = np.zeros((2, table.shape[1]), np.float32)
    _add_anchors(table, unknowns, valuation, np.arange(len(valuation.levels)), best)
    return _worths(best, valuation)


@kernel
def improve(
    table: F32, unknowns: F64, first: int, count: int, valuation: Valuation, step: float
) -> int:
    """Improves `count` unknowns from `first` in place, and returns the worth that they reach.

    `step` is the share by which an unknown changes at first.
    """
    formula = valuation.formula
    is_moving = np.array([each[:, first : first + count].any() for each in formula.powers])
    moving = np.flatnonzero(is_moving)
    # The other anchors are scored once, and not for each move.
    resting = np.zeros((2, table.shape[1]), np.float32)
    _add_anchors(table, unknowns, valuation, np.flatnonzero(~is_moving), resting)
    record = _worth_with(table, unknowns, valuation, moving, resting)

    # Each unknown has two moves, up and down. The move that gained last is tried first.
    moves = 2 * count
    last_move = 0
    while step >= LAST_STEP:
        for turn in range(moves):
            move = (last_move + turn) % moves
            place = first + move // 2
            share = -step / (1 + step) if move % 2 else step
            before = unknowns[place]
            if _take_step(unknowns, formula, place, share):
                worth = _worth_with(table, unknowns, valuation, moving, resting)
                if worth > record:
                    record = worth
                    last_move = move
                    break
            unknowns[place] = before
        else:
            step /= 2
    return record


@kernel
def _take_step(unknowns: F64, formula: Formula, place: int, share: float) -> bool:
    """Changes an unknown by that share, and by at least a tick. Returns whether that is allowed."""
    least, most, ticks_in_one = formula.limits[place]
    ticks = np.rint(unknowns[place] * ticks_in_one)
    ticks += np.sign(share) * max(np.rint(ticks * abs(share)), 1)
    unknowns[place] = ticks / ticks_in_one
    for later in range(place, min(place + 2, len(unknowns))):
        if formula.follows[later] and unknowns[later] <= unknowns[later - 1]:
            return False
    return bool(least <= unknowns[place] <= most)


@kernel
def _worth_with(table: F32, unknowns: F64, valuation: Valuation, moving: I64, resting: F32) -> int:
    """Returns the worth of all the anchors, or -1 if a moving one is not allowed."""
    best = resting.copy()
    if not _add_anchors(table, unknowns, valuation, moving, best):
        return -1
    return weighted_sum(table[WEIGHT], _worths(best, valuation))


@kernel
def _add_anchors(table: F32, unknowns: F64, valuation: Valuation, anchors: I64, best: F32) -> bool:
    """Raises `best` to what these anchors give. Returns whether their shorter sides are allowed."""
    formula = valuation.formula
    on_grid = valuation.on_grid
    fit = best[FIT]
    is_allowed = True
    for anchor in anchors:
        w: float = np.float32(_side(unknowns, formula, anchor, WIDTH))  # type: ignore[assignment]
        h: float = np.float32(_side(unknowns, formula, anchor, HEIGHT))  # type: ignore[assignment]
        least, most = formula.short_sides[anchor]
        is_allowed &= least <= min(w, h) < most
        extend_reach(table, w, h, valuation.levels[anchor], on_grid, best[REACH])
        if not valuation.fit_is_reach:
            for i in range(len(fit)):
                score = pair_score(table[WIDTH, i], table[HEIGHT, i], w, h, by_ratio=on_grid)
                fit[i] = max(fit[i], score)
    return is_allowed


@kernel
def _worths(best: F32, valuation: Valuation) -> F32:
    reach = best[REACH]
    fit = reach if valuation.fit_is_reach else best[FIT]
    threshold = np.float32(valuation.threshold)
    slope = np.float32(1 / (RAMP * threshold))
    reach_weight = np.float32(valuation.reach_weight)
    fit_weight = np.float32(1 - valuation.reach_weight)
    worths: F32 = np.empty_like(reach)
    for i in range(len(reach)):
        in_reach = min(max((reach[i] - threshold) * slope + HALF, ZERO), ONE)
        worths[i] = reach_weight * in_reach + fit_weight * fit[i]
    return worths


@kernel
def _side(unknowns: F64, formula: Formula, anchor: int, axis: int) -> float:
    side = formula.factors[anchor, axis]
    for place, unknown in enumerate(unknowns):
        power = formula.powers[anchor, axis, place]
        if power:
            side *= unknown**power
    return float(np.rint(min(side, formula.longest[axis]) / formula.grain) * formula.grain)


@kernel
def _all_sides(unknowns: F64, formula: Formula) -> F64:
    sides = np.empty_like(formula.factors)
    for anchor, axis in np.ndindex(sides.shape):
        sides[anchor, axis] = _side(unknowns, formula, anchor, axis)
    return sides
