"""Proposes widths and heights for a repair, by replacing one anchor at a time.

An anchor's place in the list is its *slot*. A new anchor is seeded as in k-means++, at a box that
is poorly served, and then moves in whole pixels. Several slots are tried for it, and the best trial
is kept. That is repeated while it brings more boxes within reach. The outcome is a *chain* of sets:
the anchors in use with one replaced, with two, and so on.
"""

import numpy as np

from anchorsmith.arrays import F32, F64, Indices
from anchorsmith.engine.climb import draw_poor_cell
from anchorsmith.engine.goal import Search
from anchorsmith.engine.kernel import HEIGHT, UNIT, WEIGHT, WIDTH, kernel
from anchorsmith.engine.pattern import Valuation, box_worths, improve, worth_of

SLOTS_TRIED = 9
SLOTS_SETTLED = 4
"""After each replacement, this many of the latest new anchors may move to make room."""
FIRST_STEP = 0.4
SETTLE_STEP = 0.2
POLISH_STEP = 0.1
LEAST_GAIN = int(0.001 * UNIT)


def propose(table: F32, start: F64, valuation: Valuation, random: np.random.Generator) -> list[F64]:
    """Returns the unknowns of each set in one chain."""
    shape = (len(valuation.levels),) * 2
    slot_orders = np.argsort(random.random(shape))
    by_reach = valuation._replace(reach_weight=1.0)
    return _grow_chain(table, start, valuation, by_reach, slot_orders, random.random(shape))


def shortlist(search: Search, proposals: list[F64]) -> list[F64]:
    """Returns each distinct proposal, the best first.

    Of those that replace equally many anchors, the best is also listed in a polished form.
    """
    brief = search.for_detector()
    valuation = brief.valuation
    distinct = {each.tobytes(): each for each in proposals}.values()
    listed = []
    counts_seen = set()
    for unknowns in sorted(distinct, key=lambda each: -worth_of(search.fine, each, valuation)):
        new_slots = np.flatnonzero((unknowns != brief.start).reshape(-1, 2).any(axis=1))
        if len(new_slots) not in counts_seen:
            counts_seen.add(len(new_slots))
            polished = unknowns.copy()
            for slot in new_slots.tolist():
                improve_anchor(search.fine, polished, slot, valuation, POLISH_STEP)
            listed.append(polished)
        listed.append(unknowns)

    # Anchors rise in area: within each level if the levels have floors, and otherwise overall.
    levels = valuation.levels
    sections = levels * any(search.goal.floors)
    must_rise = levels_rise(brief.start.reshape(-1, 2), levels)
    in_order = []
    for unknowns in listed:
        anchors = unknowns.reshape(-1, 2)
        anchors = anchors[np.lexsort((anchors.prod(axis=1), sections))]
        if levels_rise(anchors, levels) or not must_rise:
            in_order.append(anchors.ravel())
    return in_order


def levels_rise(anchors: F64, levels: Indices) -> bool:
    """YOLOv5 reverses the levels of a model whose anchors do not rise in area."""
    return all(np.diff(np.bincount(levels, anchors.prod(axis=1))) > 0)


@kernel
def improve_anchor(table: F32, unknowns: F64, slot: int, valuation: Valuation, step: float) -> int:
    """Moves one anchor's width and height in place, and returns the worth that they reach."""
    return improve(table, unknowns, 2 * slot, 2, valuation, step)


@kernel
def _grow_chain(
    table: F32,
    unknowns: F64,
    valuation: Valuation,
    by_reach: Valuation,
    slot_orders: Indices,
    draws: F64,
) -> list[F64]:
    """Trials compete by `valuation`, but the chain grows only while it gains `by_reach` alone.

    For each replacement, `slot_orders` has the order in which to try the slots, and `draws` has a
    uniform number for each slot.
    """
    chain = []
    slots = np.empty(len(draws), np.int64)
    record = worth_of(table, unknowns, by_reach)
    for done, slot_order in enumerate(slot_orders):
        if record + LEAST_GAIN >= UNIT:
            break
        replaced = slots[:done]
        slot, unknowns = _replace_one(table, unknowns, replaced, valuation, slot_order, draws[done])
        if slot < 0:
            break
        for earlier in replaced[-SLOTS_SETTLED:]:
            improve_anchor(table, unknowns, earlier, valuation, SETTLE_STEP)
        worth = worth_of(table, unknowns, by_reach)
        if worth < record + LEAST_GAIN:
            break
        record = worth
        slots[done] = slot
        chain.append(unknowns)
    return chain


@kernel
def _replace_one(
    table: F32,
    unknowns: F64,
    replaced: Indices,
    valuation: Valuation,
    slot_order: Indices,
    draws: F64,
) -> tuple[int, F64]:
    """Returns the slot whose replacement is worth most, or -1, and new unknowns with it."""
    worths = box_worths(table, unknowns, valuation)
    weights = np.empty_like(worths)
    best = (-1, unknowns)
    record = -1
    tried = 0
    for slot in slot_order:
        if slot in replaced or tried == SLOTS_TRIED:
            continue
        # Only a cell whose size is allowed in this slot can seed it.
        least, most = valuation.formula.short_sides[slot]
        for i in range(len(weights)):
            short_side = np.rint(min(table[WIDTH, i], table[HEIGHT, i]))
            weights[i] = table[WEIGHT, i] * (least <= short_side < most)
        cell = draw_poor_cell(weights, worths, draws[slot])
        if cell < 0:
            continue
        tried += 1
        trial = unknowns.copy()
        for side in (WIDTH, HEIGHT):
            trial[2 * slot + side] = np.rint(table[side, cell])
        worth = improve_anchor(table, trial, slot, valuation, FIRST_STEP)
        if worth > record:
            best = (slot, trial)
            record = worth
    return best
