"""Changes as few of a detector's widths and heights as it can, by replacing one anchor at a time.

A new anchor is seeded as in k-means++, at a box that is badly served, and then moves in whole
pixels. Several anchors are tried as the one to give way, and the best trial is kept. That is
repeated while it brings more boxes within reach. So a restart gives a *chain* of sets: the anchors
in use with one replaced, with two, and so on.
"""

import numpy as np

from anchorsmith.arrays import F32, F64, Indices, Mask
from anchorsmith.engine.climb import UNIT, badly_served
from anchorsmith.engine.goal import Brief, Search
from anchorsmith.engine.kernel import kernel
from anchorsmith.engine.pattern import Terms, move, worth_of, worths_of

SLOTS_TRIED, SLOTS_SETTLED = 9, 4
FIRST_STEP, SETTLE_STEP, POLISH_STEP = 0.4, 0.2, 0.1
LEAST_GAIN = int(0.001 * UNIT)


def restart(search: Search, random: np.random.Generator) -> tuple[F64, int]:
    brief, count = search.for_detector(), search.goal.anchors
    orders = np.argsort(random.random((count, count)), axis=1)
    draws = random.random((count, count))
    return grow_chain(search.coarse.columns, brief.start, brief.terms, orders, draws)


def conclude(search: Search, chains: list[F64]) -> list[F64]:
    """Returns every set of the chains, the best first. The best of each length is also polished."""
    brief, table = search.for_detector(), search.fine.columns
    terms = brief.terms
    distinct = {each.tobytes(): each for chain in chains for each in chain}.values()
    listed = []
    lengths = set()
    for unknowns in sorted(distinct, key=lambda u: -worth_of(table, u, terms, terms.reach_weight)):
        changed = np.flatnonzero((unknowns != brief.start).reshape(-1, 2).any(axis=1))
        if len(changed) not in lengths:
            lengths.add(len(changed))
            polished = unknowns.copy()
            for slot in changed.tolist():
                move(table, polished, 2 * slot, 2, terms, POLISH_STEP)
            listed.append(polished)
        listed.append(unknowns)
    in_order = [_in_order(unknowns, search) for unknowns in listed]
    return [u for u in in_order if _levels_rise(u, brief) or not _levels_rise(brief.start, brief)]


def _in_order(unknowns: F64, search: Search) -> F64:
    """Rising in area: within each level if the levels have floors, and otherwise overall."""
    anchors = unknowns.reshape(-1, 2)
    levels = search.for_detector().terms.levels * any(search.goal.floors)
    return anchors[np.lexsort((anchors.prod(axis=1), levels))].ravel()


def _levels_rise(unknowns: F64, brief: Brief) -> bool:
    """YOLOv5 reverses the levels of a model whose anchors do not."""
    areas = np.bincount(brief.terms.levels, unknowns.reshape(-1, 2).prod(axis=1))
    return bool((np.diff(areas) > 0).all())


@kernel
def grow_chain(
    table: F32, start: F64, terms: Terms, orders: Indices, draws: F64
) -> tuple[F64, int]:
    """Returns the chain, with a row of unknowns for each set, and the worth of its last set."""
    count = len(terms.levels)
    chain = np.empty((count, len(start)))
    replaced = np.empty(count, np.int64)
    is_new = np.zeros(count, np.bool_)
    unknowns = start.copy()
    record = worth_of(table, unknowns, terms, 1.0)
    steps = 0
    while steps < count and record + LEAST_GAIN < UNIT:
        slot, trial = _best_replacement(table, unknowns, is_new, terms, orders[steps], draws[steps])
        if slot < 0:
            break
        for earlier in replaced[max(steps - SLOTS_SETTLED, 0) : steps]:
            move(table, trial, 2 * earlier, 2, terms, SETTLE_STEP)
        reached = worth_of(table, trial, terms, 1.0)
        if reached < record + LEAST_GAIN:
            break
        unknowns = trial
        record = reached
        replaced[steps] = slot
        is_new[slot] = True
        for place in range(len(start)):
            chain[steps, place] = unknowns[place]
        steps += 1
    # A short chain that gains as much is the better one.
    return chain[:steps], worth_of(table, unknowns, terms, terms.reach_weight) - steps * LEAST_GAIN


@kernel
def _best_replacement(
    table: F32, unknowns: F64, is_new: Mask, terms: Terms, order: Indices, draws: F64
) -> tuple[int, F64]:
    """Returns the slot whose replacement is worth most, or -1, and the unknowns with it
    replaced."""
    worths = worths_of(table, unknowns, terms, terms.reach_weight)
    weights = np.empty_like(worths)
    best_slot, best_trial, record, tried = -1, unknowns, -1, 0
    for slot in order:
        if is_new[slot] or tried == SLOTS_TRIED:
            continue
        least, most = terms.form.short_sides[slot, 0], terms.form.short_sides[slot, 1]
        for i in range(len(weights)):
            weights[i] = table[2, i] * (least <= np.rint(min(table[0, i], table[1, i])) < most)
        cell = badly_served(weights, worths, draws[slot])
        if cell < 0:
            continue
        tried += 1
        trial = unknowns.copy()
        trial[2 * slot] = np.rint(table[0, cell])
        trial[2 * slot + 1] = np.rint(table[1, cell])
        reached = move(table, trial, 2 * slot, 2, terms, FIRST_STEP)
        if reached > record:
            best_slot, best_trial, record = slot, trial, reached
    return best_slot, best_trial
