"""The pattern search that improves a detector's anchors, whatever form its config gives them.

A config holds a few *unknowns*: widths and heights, or scales and aspect ratios. A `Form` says how
anchors follow from them. The search steps one unknown up or down while that raises the anchors'
*worth*, and halves the step when no move does. A box is worth most when it is within an anchor's
reach, and a little more the closer the anchor fits.

`table` is as in `assignment`, with weights that add up to 1. `best` is (2, n): each box's reach,
and its score by the objective where that is another.
"""

from typing import NamedTuple

import numpy as np

from anchorsmith.arrays import F32, F64, I32, I64, Mask
from anchorsmith.engine.assignment import HALF, Rule, extend_reach
from anchorsmith.engine.climb import ONE, UNIT, ZERO, Objective, pair_score
from anchorsmith.engine.kernel import kernel

RAMP = 0.15
"""Reach fades in over this share of the threshold, so that the search has a slope to follow."""
LAST_STEP = 0.02


class Form(NamedTuple):
    """Each side of an anchor is a factor times the powers of two unknowns."""

    factors: F64
    """(k, 2)"""
    sources: I64
    """(k, 2, 2): the places of those two unknowns."""
    powers: F64
    """(k, 2, 2)"""
    longest: F64
    """The width and the height that an anchor is cut to."""
    grain: float
    """Sides are rounded to multiples of this."""
    short_sides: F64
    """(k, 2): the shorter side of an anchor that moves is at least the first, and under the
    second."""
    limits: F64
    """(unknowns, 3): the least and the greatest value of each, and how many steps it has in 1."""
    follows: Mask
    """Whether each unknown must stay above the one before."""
    ratios: int
    """How many of the unknowns, at the end, are aspect ratios. 0 for widths and heights."""


class Terms(NamedTuple):
    """All that the worth of some unknowns depends on, beside the boxes."""

    form: Form
    levels: I32
    rule: Rule
    objective: Objective
    reach_weight: float
    """The part of a box's worth that is for being within reach. The rest is for a close fit."""


@kernel
def side_of(unknowns: F64, form: Form, anchor: int, axis: int) -> float:
    side = form.factors[anchor, axis]
    for term in range(2):
        if form.powers[anchor, axis, term]:
            side *= unknowns[form.sources[anchor, axis, term]] ** form.powers[anchor, axis, term]
    return float(np.rint(min(side, form.longest[axis]) / form.grain) * form.grain)


@kernel
def add_anchors(table: F32, unknowns: F64, terms: Terms, anchors: I64, best: F32) -> bool:
    """Raises `best` to what these anchors give. Returns whether their shorter sides are allowed."""
    widths, heights, fit = table[0], table[1], best[1]
    is_allowed = True
    for anchor in anchors:
        a = np.float32(side_of(unknowns, terms.form, anchor, 0))
        b = np.float32(side_of(unknowns, terms.form, anchor, 1))
        is_allowed &= (
            terms.form.short_sides[anchor, 0] <= min(a, b) < terms.form.short_sides[anchor, 1]
        )
        extend_reach(table, a, b, terms.levels[anchor], terms.rule.on_grid, best[0])  # type: ignore[arg-type]
        if terms.objective.by_ratio == terms.rule.on_grid:
            for i in range(len(fit)):
                fit[i] = max(fit[i], pair_score(widths[i], heights[i], a, b, terms.objective))  # type: ignore[arg-type]
    return is_allowed


@kernel
def box_worths(best: F32, terms: Terms, reach_weight: float, worths: F32) -> None:
    """Fills in the worth of each box, from 0 to 1."""
    reach = best[0]
    fit = best[1] if terms.objective.by_ratio == terms.rule.on_grid else reach
    threshold = np.float32(terms.rule.threshold)
    slope = np.float32(1 / (RAMP * threshold))
    for i in range(len(reach)):
        reached = min(max((reach[i] - threshold) * slope + HALF, ZERO), ONE)
        worths[i] = np.float32(reach_weight) * reached + np.float32(1 - reach_weight) * fit[i]


@kernel
def weighted_sum(weights: F32, worths: F32) -> int:
    """In fixed point."""
    total = np.int32(0)
    for i in range(len(weights)):
        total = np.int32(total + np.int32(weights[i] * UNIT * worths[i]))
    return int(total)


@kernel
def worths_of(table: F32, unknowns: F64, terms: Terms, reach_weight: float) -> F32:
    """The worth of each box."""
    best = np.zeros((2, table.shape[1]), np.float32)
    add_anchors(table, unknowns, terms, np.arange(len(terms.levels)), best)
    box_worths(best, terms, reach_weight, best[0])
    return best[0]  # type: ignore[no-any-return]


@kernel
def worth_of(table: F32, unknowns: F64, terms: Terms, reach_weight: float) -> int:
    return weighted_sum(table[2], worths_of(table, unknowns, terms, reach_weight))


@kernel
def move(table: F32, unknowns: F64, first: int, count: int, terms: Terms, step: float) -> int:
    """Improves `count` unknowns from `first` in place, and returns the worth that they reach."""
    form = terms.form
    moving, resting = _split_anchors(form, first, count)
    of_resting = np.zeros((2, table.shape[1]), np.float32)
    add_anchors(table, unknowns, terms, resting, of_resting)
    best = np.empty_like(of_resting)
    record = _worth_with(table, unknowns, terms, moving, of_resting, best)
    last_way = 0
    while step >= LAST_STEP:
        # There are two ways for each unknown. The one that gained last is tried first.
        for turn in range(2 * count):
            way = (last_way + turn) % (2 * count)
            place = first + way // 2
            before = unknowns[place]
            if _take_step(unknowns, form, place, step if way % 2 == 0 else -step / (1 + step)):
                reached = _worth_with(table, unknowns, terms, moving, of_resting, best)
                if reached > record:
                    record = reached
                    last_way = way
                    break
            unknowns[place] = before
        else:
            step /= 2
    return record


@kernel
def _split_anchors(form: Form, first: int, count: int) -> tuple[I64, I64]:
    """The anchors that depend on these unknowns, and the others."""
    depends = np.zeros(len(form.factors), np.bool_)
    for anchor, axis, term in np.ndindex(form.sources.shape):
        is_among = first <= form.sources[anchor, axis, term] < first + count
        depends[anchor] |= is_among and form.powers[anchor, axis, term] != 0
    return np.flatnonzero(depends), np.flatnonzero(~depends)


@kernel
def _take_step(unknowns: F64, form: Form, place: int, share: float) -> bool:
    """Changes an unknown by that share, and by at least its unit. Returns whether that is
    allowed."""
    units = np.rint(unknowns[place] * form.limits[place, 2])
    units += np.sign(share) * max(np.rint(units * abs(share)), 1)
    value = unknowns[place] = units / form.limits[place, 2]
    if form.follows[place] and value <= unknowns[place - 1]:
        return False
    if place + 1 < len(unknowns) and form.follows[place + 1] and value >= unknowns[place + 1]:
        return False
    return bool(form.limits[place, 0] <= value <= form.limits[place, 1])


@kernel
def _worth_with(
    table: F32, unknowns: F64, terms: Terms, moving: I64, of_resting: F32, best: F32
) -> int:
    """The worth of all anchors, or -1 if a moving one is not allowed. `best` is scratch space."""
    source, target = of_resting.ravel(), best.ravel()
    for i in range(len(source)):
        target[i] = source[i]
    if not add_anchors(table, unknowns, terms, moving, best):
        return -1
    box_worths(best, terms, terms.reach_weight, best[0])
    return weighted_sum(table[2], best[0])


def anchors_of(unknowns: F64, form: Form) -> F64:
    """(k, 2). Widths and heights are handed back exactly as they are."""
    if not form.ratios:
        return unknowns.reshape(-1, 2)
    return _sides_of(unknowns, form).round(2)


@kernel
def _sides_of(unknowns: F64, form: Form) -> F64:
    sides = np.empty_like(form.factors)
    for anchor, axis in np.ndindex(sides.shape):
        sides[anchor, axis] = side_of(unknowns, form, anchor, axis)
    return sides
