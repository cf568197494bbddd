"""Fits anchors that cross scales with aspect ratios, as RetinaNet and SSD have.

A restart shifts all scales so that the smallest lies among the small boxes, and draws each ratio
from its own slice of the boxes' ratios. It then moves each unknown in turn, in a few sweeps.
"""

import numpy as np

from anchorsmith.arrays import F32, F64
from anchorsmith.engine.climb import UNIT
from anchorsmith.engine.goal import Search
from anchorsmith.engine.pattern import Form, Terms, anchors_of, move, worth_of

FIRST_STEPS, POLISH_STEPS = (0.3, 0.15, 0.07), (0.05,)
"""The step that each sweep begins with."""
LEAST_GAIN = int(0.004 * UNIT)
"""An unknown whose change gains less goes back to what it was."""
MOST_ENLARGEMENTS = 40
PARTS_OF_THE_CHANGE = (0.5, 0.25)


def restart(search: Search, random: np.random.Generator) -> tuple[F64, int]:
    brief, table = search.for_detector(), search.coarse.columns
    form = brief.terms.form
    widths, heights, weights = table[:3]
    (smallest,) = _quantiles(np.sqrt(widths * heights), weights, random.random(1) / 3)
    unknowns = brief.start.copy()
    is_first_scale = (form.sources[:, 0, 0] == 0) & (form.powers[:, 0, 0] > 0)
    first_size = np.sqrt(anchors_of(unknowns, form)[is_first_scale].prod(axis=1).min())
    unknowns[: -form.ratios] *= smallest / first_size
    ratios = heights / widths
    if form.limits[-1, 0] >= 1:
        # Such a form uses each ratio both ways.
        ratios = np.maximum(ratios, 1 / ratios)
    slices = (np.arange(form.ratios) + random.random(form.ratios)) / form.ratios
    unknowns[-form.ratios :] = _quantiles(ratios, weights, slices)
    unknowns = _allowed(unknowns, form)
    return unknowns, _sweep(table, unknowns, brief.terms, FIRST_STEPS)


def conclude(search: Search, finalists: list[F64]) -> list[F64]:
    """Returns the best, polished. A sparing search adds sets between it and the anchors in use."""
    brief, table = search.for_detector(), search.fine.columns
    terms, start = brief.terms, brief.start
    best = max(finalists, key=lambda each: worth_of(table, each, terms, terms.reach_weight))
    record = _sweep(table, best, terms, POLISH_STEPS)
    if not brief.sparing:
        return [best]
    places = np.arange(len(best))
    is_scale = places < len(best) - terms.form.ratios
    # Scales must keep rising, so one may be able to go back only with all that follow it.
    tails = [is_scale & (places >= first) for first in places[is_scale]]
    for goes_back in (*tails, *(places == place for place in places[::-1])):
        trial = np.where(goes_back, start, best)
        if (trial != best).any() and (_allowed(trial, terms.form, start) == trial).all():
            reached = worth_of(table, trial, terms, terms.reach_weight)
            if reached > record - LEAST_GAIN:
                best, record = trial, reached
    between = (start * (best / start) ** part for part in PARTS_OF_THE_CHANGE)
    return [best, *(_allowed(each, terms.form, start) for each in between)]


def _sweep(table: F32, unknowns: F64, terms: Terms, steps: tuple[float, ...]) -> int:
    """Improves the unknowns in place, and returns their worth."""
    for step in steps:
        for place in range(len(unknowns)):
            record = move(table, unknowns, place, 1, terms, step)
    return record


def _quantiles(values: F32, weights: F32, shares: F64) -> F64:
    order = np.argsort(values, kind="stable")
    found = np.searchsorted(np.cumsum(weights[order]), shares)
    return values[order[np.minimum(found, len(order) - 1)]].astype(float)


def _allowed(unknowns: F64, form: Form, exact: F64 | float = 0.0) -> F64:
    """The nearest unknowns that are rounded, within their limits and rising, and give no anchor
    that is too thin. Those that equal `exact` are not rounded."""
    least, most, units = form.limits.T
    unknowns = np.where(unknowns == exact, exact, np.rint(unknowns * units) / units).clip(
        least, most
    )
    for _ in range(MOST_ENLARGEMENTS):
        for place in np.flatnonzero(form.follows):
            if unknowns[place] <= unknowns[place - 1]:
                unknowns[place] = round(unknowns[place - 1] + 1 / units[place], 6)
        if anchors_of(unknowns, form).min() >= form.short_sides[0, 0]:
            break
        unknowns[0] = np.ceil(unknowns[0] * 1.2 * units[0]) / units[0]
    return unknowns
