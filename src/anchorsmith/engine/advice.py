"""One restart of a search for a detector, and the choice among what the restarts find.

The methods work on tables of compressed boxes, which know nothing of classes. So each restart tries
its findings on all the training boxes. If the best would cost some class or band of sizes boxes,
the lost boxes join the tables with extra weight, and the restart searches again.
"""

from dataclasses import dataclass, replace

import numpy as np

from anchorsmith.arrays import F32, F64, Mask
from anchorsmith.engine import crossed, replacing
from anchorsmith.engine.assignment import Assignment
from anchorsmith.engine.climb import UNIT
from anchorsmith.engine.compress import LANES, Table, compress, whole_weights
from anchorsmith.engine.gains import (
    BY_BAND,
    BY_CLASS,
    Coverage,
    harmed,
    is_harmless,
    is_worthwhile,
    loses_none_overall,
)
from anchorsmith.engine.goal import Brief, Search
from anchorsmith.engine.pattern import anchors_of

CELLS_BY_RATIO, CELLS_ON_GRID = (256, 1024), (1024, 6144)
"""Of the coarse and the fine table."""
STARTS = (6, 2, 2, 2, 2, 2)
"""How many random starts each round of a restart has."""
LOST_WEIGHT = 0.04
"""The least share of the weight that lost boxes get in the second round. It doubles in each."""


@dataclass(frozen=True)
class Tried:
    """Unknowns, and what their anchors do for all the training boxes."""

    unknowns: F64
    coverage: Coverage


def tables(assignment: Assignment, weights: F64, current: Coverage) -> list[Table]:
    """The coarse and the fine table for a search that goes by reach."""
    if assignment.trainer.rule.on_grid:
        return [Table(_sample(assignment.table, weights, cells)) for cells in CELLS_ON_GRID]
    # The few boxes that are out of reach decide, so they get as many cells as the rest.
    cells = [count * -(-len(assignment.trainer.levels) // 18) for count in CELLS_BY_RATIO]
    halves = []
    for part in (_is_served(current), ~_is_served(current)):
        if part.any():
            sizes = assignment.boxes.sizes.compress(part, axis=1)
            share = weights[part].sum() / weights.sum()
            compressed = compress(sizes, whole_weights(weights[part]), cells)
            halves.append([_reweighted(table.columns, share) for table in compressed])
    return [Table(np.hstack(same_size)) for same_size in zip(*halves, strict=True)]


def restart(search: Search, random: np.random.Generator) -> tuple[F64, int]:
    """Returns the unknowns that it would advise, and a score for ranking them."""
    brief = search.for_detector()
    assignment = Assignment(brief.boxes, brief.trainer)
    method = crossed if brief.terms.form.ratios else replacing
    amended = search
    at_start = [_try(brief.start, assignment, brief)] if brief.sparing else []
    tried = list(at_start)
    for number, starts in enumerate(STARTS):
        found = [method.restart(amended, random)[0] for _ in range(starts)]
        shortlist = method.conclude(amended, found)
        latest = [_try(unknowns, assignment, brief) for unknowns in shortlist]
        tried += latest
        chosen = _choose(tried, brief)
        # The sets that would be chosen, or would gain clearly more, if harm did not count.
        tempting = [_sparing_choice([*at_start, chosen, *latest], brief)] if at_start else latest
        tempting += [each for each in latest if is_worthwhile(chosen.coverage, each.coverage)]
        lost = np.any([_lost_boxes(each.coverage, brief) for each in tempting], axis=0)
        if not lost.any():
            break
        amended = _with_more_weight(amended, assignment, lost, LOST_WEIGHT * 2**number)
    return chosen.unknowns, int(chosen.coverage.overall * UNIT)


def conclude(search: Search, finalists: list[F64]) -> list[F64]:
    """Returns the restarts' choices, with the one that is advised first."""
    brief = search.for_detector()
    if not brief.sparing:
        return finalists
    assignment = Assignment(brief.boxes, brief.trainer)
    tried = [_try(each, assignment, brief) for each in (brief.start, *finalists)]
    return [_choose(tried, brief).unknowns]


def _try(unknowns: F64, assignment: Assignment, brief: Brief) -> Tried:
    return Tried(unknowns, assignment.coverage(anchors_of(unknowns, brief.terms.form)))


def _choose(tried: list[Tried], brief: Brief) -> Tried:
    """For a sparing search, the first of `tried` is the set that it started from."""
    if not brief.sparing:
        return max(tried, key=lambda each: each.coverage.overall)
    harmless = [each for each in tried[1:] if is_harmless(brief.current, each.coverage)]
    return _sparing_choice([tried[0], *harmless], brief)


def _sparing_choice(tried: list[Tried], brief: Brief) -> Tried:
    """Goes from the fewest changes to the most, and takes a set if each further one earns its
    gain."""
    chosen, *others = sorted(tried, key=lambda each: _changes(each, brief))
    for each in others:
        more = max(_changes(each, brief) - _changes(chosen, brief), 1)
        if is_worthwhile(chosen.coverage, each.coverage, more):
            chosen = each
    return chosen


def _changes(tried: Tried, brief: Brief) -> int:
    """How many anchors are new. All of a form's scales and ratios count as one."""
    if brief.terms.form.ratios:
        return int((tried.unknowns != brief.start).any())
    old = brief.start.reshape(-1, 2).tolist()
    return sum(anchor not in old for anchor in tried.unknowns.reshape(-1, 2).tolist())


def _lost_boxes(coverage: Coverage, brief: Brief) -> Mask:
    """The boxes whose loss keeps some anchors from being chosen."""
    current = brief.current
    is_protected = np.full(current.seen.shape, not loses_none_overall(current, coverage))
    if brief.sparing:
        is_protected[harmed(current, coverage, BY_CLASS)] = True
        is_protected[:, harmed(current, coverage, BY_BAND)] = True
    is_lost = _is_served(current) & ~_is_served(coverage)
    return np.asarray(is_lost & is_protected.ravel()[brief.boxes.groups])


def _with_more_weight(search: Search, assignment: Assignment, lost: Mask, least: float) -> Search:
    weights = assignment.boxes.weights
    share = min(max(2 * weights[lost].sum() / weights.sum(), least), 0.5)
    added = _reweighted(_sample(assignment.table, weights * lost, LANES), share)
    coarse, fine = (
        Table(np.hstack((_reweighted(table.columns, 1 - share), added[: len(table.columns)])))
        for table in (search.coarse, search.fine)
    )
    return replace(search, coarse=coarse, fine=fine)


def _is_served(coverage: Coverage) -> Mask:
    assert coverage.by_level is not None
    return np.asarray(coverage.by_level.any(axis=0))


def _sample(table: F32, weights: F64, cells: int) -> F32:
    """That many columns of equal weight, drawn evenly in proportion to `weights`."""
    totals = np.cumsum(weights)
    drawn = np.searchsorted(totals, (np.arange(cells) + 0.5) / cells * totals[-1])
    sample: F32 = table.take(drawn, axis=1)
    sample[2] = 1 / cells
    return sample


def _reweighted(columns: F32, factor: float) -> F32:
    scaled = columns.copy()
    scaled[2] *= factor
    return scaled
