"""Free anchors for a trainer: from those in use, replace one at a time, each where it gains most.

A new anchor is seeded as in k-means++, at a box that is badly served, and climbs in whole pixels.
A restart gives a *chain*, (steps, k, 2): the anchors with one replaced, with two, and so on.
"""

from typing import NamedTuple

import numpy as np

from anchorsmith.arrays import F32, F64, I32, Indices, Mask
from anchorsmith.engine.assignment import Rule, add_anchor, box_worth, fits, worth
from anchorsmith.engine.climb import UNIT, Objective
from anchorsmith.engine.goal import Goal, Search, Solution
from anchorsmith.engine.kernel import kernel

SLOTS_TRIED, SLOTS_SETTLED = 9, 4
FIRST_STEP, SETTLE_STEP, LAST_STEP = 0.4, 0.1, 0.02
LEAST_GAIN = int(0.001 * UNIT)
MOVES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])


class Terms(NamedTuple):
    levels: I32
    """Of each slot."""
    short_sides: F32
    """(k, 2): the shorter side of a new anchor is at least the first, and under the second."""
    rule: Rule
    objective: Objective
    match_weight: float


def restart(search: Search, random: np.random.Generator) -> tuple[F32, int]:
    goal, trainer = search.goal, search.goal.for_trainer()
    draws = random.random((2, goal.anchors, goal.anchors))
    start, order = trainer.start.astype(np.float32), np.argsort(draws[0], axis=1)
    return replace(search.coarse.columns, start, _terms(goal), trainer.sparing, order, draws[1])


def conclude(search: Search, finalists: list[F32]) -> list[Solution]:
    """Links of the chains, the best first. Sparing, the best of each length is polished."""
    goal, trainer, table = search.goal, search.goal.for_trainer(), search.fine.columns
    start, terms = trainer.start.astype(np.float32), _terms(goal)
    links = {link.tobytes(): link for chain in finalists for link in chain}
    scored = sorted(
        (
            (worth_of(table, link, terms, terms.match_weight), n, link)
            for n, link in enumerate(links.values())
        ),
        reverse=True,
    )
    listed, lengths = [], set[int]()
    for _, _, link in scored:
        changed = (link != start).any(axis=1)
        if changed.sum() not in lengths and (trainer.sparing or not lengths):
            lengths.add(changed.sum())
            polished = link.copy()
            for slot in np.flatnonzero(changed).tolist():
                move(table, polished, slot, terms, SETTLE_STEP)
            listed.append(polished)
        listed.append(link)
    solutions = (_solution(np.where(link == start, trainer.start, link), goal) for link in listed)
    return [
        each
        for each in solutions
        if _levels_rise(each.anchors, goal) or not _levels_rise(trainer.start, goal)
    ]


def unchanged(goal: Goal) -> Solution:
    return Solution(goal.for_trainer().start)


def _solution(anchors: F64, goal: Goal) -> Solution:
    changes = int((anchors != goal.for_trainer().start).any(axis=1).sum())
    groups = np.split(anchors, len(goal.strides) if goal.floor else 1)
    return Solution(
        np.vstack([g[np.argsort(g.prod(axis=1), kind="stable")] for g in groups]), changes=changes
    )


def _levels_rise(anchors: F64, goal: Goal) -> bool:
    """YOLOv5 reverses the levels of a model whose anchors do not."""
    return bool(
        (np.diff(anchors.prod(axis=1).reshape(len(goal.strides), -1).sum(axis=1)) > 0).all()
    )


def _terms(goal: Goal) -> Terms:
    trainer, each = goal.for_trainer(), goal.anchors // len(goal.strides)
    floors = np.maximum(goal.level_floors(), np.floor(trainer.smallest_px) + 1)
    tops = [*floors[1:], np.inf] if goal.floor else np.full(len(floors), np.inf)
    levels = np.repeat(np.arange(len(floors), dtype=np.int32), each)
    short_sides = np.column_stack((floors, tops)).astype(np.float32)[levels]
    return Terms(levels, short_sides, trainer.rule, goal.objective, trainer.match_weight)


@kernel
def replace(
    table: F32, start: F32, terms: Terms, sparing: bool, orders: Indices, draws: F64
) -> tuple[F32, int]:
    """The chain, and its worth at the end. Sparing, it ends when it reaches no more boxes."""
    chain, anchors = np.empty((len(start), len(start), 2), np.float32), start.copy()
    replaced, is_new, steps = np.empty(len(start), np.int64), np.zeros(len(start), np.bool_), 0
    gauge = 1.0 if sparing else terms.match_weight
    record = worth_of(table, anchors, terms, gauge)
    while steps < len(start) and record + LEAST_GAIN < UNIT:
        slot, trial = _best_replacement(table, anchors, is_new, terms, orders[steps], draws[steps])
        if slot < 0:
            break
        for earlier in replaced[max(steps - SLOTS_SETTLED, 0) : steps]:
            move(table, trial, earlier, terms, 2 * SETTLE_STEP)
        reached = worth_of(table, trial, terms, gauge)
        if reached < record + LEAST_GAIN:
            break
        anchors, record, replaced[steps], is_new[slot] = trial, reached, slot, True
        for j in range(len(start)):
            chain[steps, j, 0], chain[steps, j, 1] = anchors[j, 0], anchors[j, 1]
        steps += 1
    # A short chain that gains as much is the better one.
    return chain[:steps], worth_of(table, anchors, terms, terms.match_weight) - steps * LEAST_GAIN


@kernel
def _best_replacement(
    table: F32, anchors: F32, is_new: Mask, terms: Terms, order: Indices, draws: F64
) -> tuple[int, F32]:
    best_slot, best_trial, record, tried = -1, anchors, -1, 0
    served = _without(table, anchors, -1, terms)
    for slot in order:
        if is_new[slot] or tried == SLOTS_TRIED:
            continue
        cell = _badly_served(table, served, slot, terms, draws[slot])
        if cell < 0:
            continue
        tried += 1
        trial = anchors.copy()
        trial[slot, 0], trial[slot, 1] = np.rint(table[0, cell]), np.rint(table[1, cell])
        reached = move(table, trial, slot, terms, FIRST_STEP)
        if reached > record:
            best_slot, best_trial, record = slot, trial, reached
    return best_slot, best_trial


@kernel
def _badly_served(table: F32, best: F32, slot: int, terms: Terms, draw: float) -> int:
    """A cell that the slot may hold, with odds of share x (1 - worth) squared; or -1."""
    fit, odds, total = fits(best, terms.rule, terms.objective), np.empty(table.shape[1]), 0.0
    least, most = terms.short_sides[slot, 0], terms.short_sides[slot, 1]
    for i in range(len(odds)):
        lack = 1.0 - box_worth(best[0, i], fit[i], terms.rule, terms.match_weight)
        total += (
            table[2, i] * lack * lack * (least <= np.rint(min(table[0, i], table[1, i])) < most)
        )
        odds[i] = total
    for i in range(len(odds)):
        if odds[i] > draw * total:
            return i
    return -1


@kernel
def move(table: F32, anchors: F32, slot: int, terms: Terms, step: float) -> int:
    """Climb with one anchor, in place, halving the step whenever no move gains."""
    others = _without(table, anchors, slot, terms)
    best = np.empty_like(others)
    record, last = (
        _worth_with(table, others, best, anchors[slot, 0], anchors[slot, 1], slot, terms),
        0,
    )
    while step >= LAST_STEP:
        for turn in range(len(MOVES)):
            way = (last + turn) % len(MOVES)
            a = _stepped(anchors[slot, 0], step, MOVES[way, 0])
            b = _stepped(anchors[slot, 1], step, MOVES[way, 1])
            if min(a, b) < terms.short_sides[slot, 0] or min(a, b) >= terms.short_sides[slot, 1]:
                continue
            reached = _worth_with(table, others, best, a, b, slot, terms)
            if reached > record:
                anchors[slot, 0], anchors[slot, 1], record, last = a, b, reached, way
                break
        else:
            step /= 2
    return record


@kernel
def _stepped(side: float, step: float, sign: int) -> float:
    change = max(np.rint(side * step / (1 + step * (sign < 0))), 1.0)
    return np.float32(side + sign * change)  # type: ignore[return-value]


@kernel
def _worth_with(
    table: F32, others: F32, best: F32, a: float, b: float, slot: int, terms: Terms
) -> int:
    source, target = others.ravel(), best.ravel()
    for i in range(len(source)):
        target[i] = source[i]
    add_anchor(table, a, b, terms.levels[slot], terms.rule, terms.objective, best)
    return worth(table, best, terms.rule, terms.objective, terms.match_weight)


@kernel
def worth_of(table: F32, anchors: F32, terms: Terms, match_weight: float) -> int:
    return worth(
        table, _without(table, anchors, -1, terms), terms.rule, terms.objective, match_weight
    )


@kernel
def _without(table: F32, anchors: F32, slot: int, terms: Terms) -> F32:
    """`best`, as in `add_anchor`, of all the anchors but one."""
    best = np.zeros((2, table.shape[1]), np.float32)
    for j in range(len(anchors)):
        if j != slot:
            add_anchor(
                table,
                anchors[j, 0],
                anchors[j, 1],
                terms.levels[j],
                terms.rule,
                terms.objective,
                best,
            )
    return best
