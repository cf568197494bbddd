"""Anchors for a trainer: the tables that its search needs, and the choice among what that finds.

The search works on compressed boxes without classes. The choice goes by every draw and by class.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from anchorsmith.arrays import F32, F64
from anchorsmith.engine import crossed, replacing
from anchorsmith.engine.assignment import with_offsets, within_reach
from anchorsmith.engine.augment import STEPS, TrainingBoxes
from anchorsmith.engine.compress import Table, compress
from anchorsmith.engine.gains import (
    SIZEABLE_CLASS,
    Shares,
    harmed,
    harmless,
    worthwhile,
)
from anchorsmith.engine.goal import Goal, Search, Solution
from anchorsmith.engine.score import BANDS
from anchorsmith.engine.search import pick, run_restarts

CELLS = {False: [256, 1024], True: [1024, 6144]}
"""Coarse and fine, by `Rule.on_grid`. There each cell also has one place on the grid, by chance."""
RETRIES, RETRY_RESTARTS = 8, 2
LOST_FACTOR, LOST_SHARE = 3.0, 0.02
"""For a retry, lost boxes get this many times their weight, and this share at least."""


@dataclass(frozen=True)
class Advice:
    solution: Solution
    forgone: Shares | None = None
    """What other anchors would have served, that gain more overall at the cost of some class."""


def has_room(current: Shares) -> bool:
    """Whether any anchors at all could be worth a change."""
    everything = replace(current, overall=1.0, by_class=np.ones_like(current.by_class))
    return worthwhile(current, everything)


def unchanged(goal: Goal) -> Solution:
    return replacing.unchanged(goal) if goal.form == "pairs" else crossed.unchanged(goal)


def draw_weights(boxes: TrainingBoxes, sparing: bool) -> F64:
    """Sparing, half of the weight is shared equally by the classes, so that none is overlooked."""
    weights, counts = boxes.weights.reshape(boxes.counts.shape), boxes.counts.sum(axis=1)
    if sparing:
        equal = counts.sum() / np.count_nonzero(counts) / np.maximum(counts, SIZEABLE_CLASS)
        weights = weights * (1 + equal)[:, None]
    return weights.ravel()[boxes.groups]


def prepare(boxes: TrainingBoxes, weights: F64, goal: Goal) -> Search:
    trainer, sizes = goal.for_trainer(), boxes.columns[:2]
    whole = np.maximum(weights * (2**30 / weights.sum()), 1).astype(np.int32)
    cells = [count * -(-goal.anchors // 18) for count in CELLS[False]]
    if trainer.rule.on_grid:
        tables = compress(sizes, whole, CELLS[True])
        return Search(goal, *(_on_grid(table, goal.strides) for table in tables))
    # The few boxes that are out of reach decide, so they get as many cells as the rest.
    reached = within_reach(boxes, trainer.start, goal.strides, trainer.rule).any(axis=0)
    parts = [part for part in (reached, ~reached) if part.any()]
    halves = [compress(sizes.compress(part, axis=1), whole[part], cells) for part in parts]
    shares = [np.float32([[1], [1], [whole[part].sum() / whole.sum()]]) for part in parts]  # type: ignore[arg-type]
    joined = (
        np.hstack([t.columns * s for t, s in zip(pair, shares, strict=True)])
        for pair in zip(*halves, strict=True)
    )
    return Search(goal, *map(Table, joined))


def advise(
    boxes: TrainingBoxes,
    weights: F64,
    goal: Goal,
    shortlist: list[Solution],
    current: Shares,
    shares_of: Callable[[F64], Shares],
) -> Advice:
    """The best that costs no sizeable class a box. While that forgoes a clear gain, the boxes that
    the last winner lost get more weight, and the search is run again."""
    trainer, listed, latest = goal.for_trainer(), [], shortlist
    last = unchanged(goal), shares_of(unchanged(goal).anchors)
    for retry in range(RETRIES + 1):
        scored = [(each, shares_of(each.anchors)) for each in latest]
        listed += scored
        solution, shares = _choice([*listed, last], goal, current)
        tempting = [
            (s, served)
            for s, served in (*scored, *listed)
            if worthwhile(shares, served) and not harmless(current, served)
        ]
        if not tempting or retry == RETRIES:
            break
        reached, kept = (
            within_reach(boxes, anchors, goal.strides, trainer.rule).any(axis=0)
            for anchors in (trainer.start, tempting[0][0].anchors)
        )
        lost = (
            reached & ~kept & np.isin(boxes.groups // len(BANDS), harmed(current, tempting[0][1]))
        )
        if not lost.any():
            break
        factor = max(LOST_FACTOR, LOST_SHARE * weights.sum() / weights[lost].sum())
        weights = np.where(lost, weights * factor, weights)
        search = prepare(boxes, weights, goal)
        latest = pick(
            search,
            run_restarts(search, range(retry * RETRY_RESTARTS, (retry + 1) * RETRY_RESTARTS)),
        )
    return Advice(
        solution, max((served for _, served in tempting), key=lambda s: s.overall, default=None)
    )


def _choice(
    scored: list[tuple[Solution, Shares]], goal: Goal, current: Shares
) -> tuple[Solution, Shares]:
    """`scored` has the best first, and ends with the anchors unchanged."""
    allowed = [pair for pair in scored if harmless(current, pair[1])]
    if not goal.for_trainer().sparing:
        return (allowed or scored)[0]
    chosen = scored[-1]
    for solution, shares in sorted(allowed, key=lambda pair: pair[0].changes):
        if worthwhile(chosen[1], shares, max(solution.changes - chosen[0].changes, 1)):
            chosen = solution, shares
    return chosen


def _on_grid(table: Table, strides: list[int]) -> Table:
    centres: F32 = (np.outer(STEPS[:2], np.arange(table.columns.shape[1])) % 1).astype(np.float32)
    return Table(with_offsets(table.columns, centres * strides[-1], strides))
