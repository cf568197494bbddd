"""Proposes scales and aspect ratios, for anchors that cross the two, as in RetinaNet and SSD.

A proposal shifts all the scales so that the smallest lies among the small boxes, and draws each
ratio from its own slice of the boxes' ratios. It then improves each unknown in turn, in a few
passes. The unknowns are the scales and then the ratios, and both rise.
"""

import numpy as np

from anchorsmith.arrays import F32, F64, Floats
from anchorsmith.engine.goal import Search
from anchorsmith.engine.kernel import HEIGHT, UNIT, WEIGHT, WIDTH
from anchorsmith.engine.pattern import Formula, Valuation, anchors_of, improve, worth_of

FIRST_STEPS = (0.3, 0.15, 0.07)
"""The step that each pass begins with."""
POLISH_STEP = 0.05
LEAST_GAIN = int(0.004 * UNIT)
"""In a repair, an unknown whose change gains less goes back to what it was."""
PARTS_OF_THE_CHANGE = (0.5, 0.25)
MOST_ENLARGEMENTS = 40


def propose(table: F32, start: F64, valuation: Valuation, random: np.random.Generator) -> list[F64]:
    """Returns one set of unknowns."""
    formula = valuation.formula
    count = formula.ratios

    # The first scale goes to a size in the smallest third of the boxes.
    wanted_size = _quantiles(np.sqrt(table[WIDTH] * table[HEIGHT]), table, random.random() / 3)
    has_first_scale = formula.powers[:, WIDTH, 0] > 0
    size = np.sqrt(anchors_of(start, formula)[has_first_scale].prod(axis=1).min())
    scales = start[:-count] * (wanted_size / size)

    box_ratios = table[HEIGHT] / table[WIDTH]
    least_ratio, _, _ = formula.limits[-1]
    if least_ratio >= 1:
        # Such a formula uses each ratio both ways.
        box_ratios = np.maximum(box_ratios, 1 / box_ratios)
    ratios = _quantiles(box_ratios, table, (np.arange(count) + random.random(count)) / count)

    unknowns = _nearest_allowed(np.append(scales, ratios), formula)
    for step in FIRST_STEPS:
        _improve_each(table, unknowns, valuation, step)
    return [unknowns]


def shortlist(search: Search, proposals: list[F64]) -> list[F64]:
    """Returns the best proposal, polished.

    A repair undoes each change that gains little. It also lists sets that go only part of the way
    from the anchors in use, since those may harm no class where the whole change does.
    """
    brief = search.for_detector()
    table = search.fine
    valuation = brief.valuation
    formula = valuation.formula
    best = max(proposals, key=lambda each: worth_of(table, each, valuation))
    record = _improve_each(table, best, valuation, POLISH_STEP)
    if not brief.is_repair:
        return [best]

    start = brief.start
    scales = len(best) - formula.ratios
    # Scales must keep rising, so one may be able to go back only with all that follow it.
    tails: list[slice | int] = [slice(first, scales) for first in range(scales)]
    for undone in (*tails, *reversed(range(len(best)))):
        trial = best.copy()
        trial[undone] = start[undone]
        if any(trial != best) and all(_nearest_allowed(trial, formula, start) == trial):
            worth = worth_of(table, trial, valuation)
            if worth > record - LEAST_GAIN:
                best = trial
                record = worth
    between = (start * (best / start) ** part for part in PARTS_OF_THE_CHANGE)
    return [best, *(_nearest_allowed(each, formula, start) for each in between)]


def _improve_each(table: F32, unknowns: F64, valuation: Valuation, step: float) -> int:
    """One pass over the unknowns, in place. Returns their worth."""
    for place in range(len(unknowns)):
        worth = improve(table, unknowns, place, 1, valuation, step)
    return worth


def _quantiles(values: F32, table: F32, shares: F64 | float) -> Floats:
    """Of a value for each cell, by the table's weights."""
    order = np.argsort(values, kind="stable")
    ranks = np.searchsorted(np.cumsum(table[WEIGHT, order]), np.asarray(shares))
    return values[order.take(ranks, mode="clip")]


def _nearest_allowed(unknowns: F64, formula: Formula, exact: F64 | float = 0.0) -> F64:
    """Returns unknowns that are rounded, within their limits and rising, and give no anchor that
    is too thin. Those that equal `exact` are not rounded."""
    least, most, ticks_in_one = formula.limits.T
    rounded = np.rint(unknowns * ticks_in_one) / ticks_in_one
    unknowns = np.where(unknowns == exact, exact, rounded).clip(least, most)
    for _ in range(MOST_ENLARGEMENTS):
        for place in np.flatnonzero(formula.follows):
            previous = unknowns[place - 1]
            if unknowns[place] <= previous:
                unknowns[place] = round(previous + 1 / ticks_in_one[place], 6)
        if anchors_of(unknowns, formula).min() >= formula.short_sides.min():
            break
        unknowns[0] = np.ceil(unknowns[0] * 1.2 * ticks_in_one[0]) / ticks_in_one[0]
    return unknowns
