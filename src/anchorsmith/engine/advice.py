"""The method that repairs a detector's anchors, or fits its scales and ratios.

A restart goes in rounds. In each, `replacing` or `crossed` proposes some sets, working on tables
that know nothing of classes. Their shortlist is then tried on all the training boxes. If a set that
would be chosen costs some class or band of sizes boxes, those boxes join the tables with extra
weight, and there is another round. The restart chooses among the trials of all its rounds.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from anchorsmith.arrays import F32, F64, Mask
from anchorsmith.engine import crossed, gains, replacing
from anchorsmith.engine.compress import compress, whole_weights
from anchorsmith.engine.gains import BY_BAND, BY_CLASS, Coverage
from anchorsmith.engine.goal import Brief, Search
from anchorsmith.engine.kernel import UNIT, WEIGHT
from anchorsmith.engine.matching import Matcher
from anchorsmith.engine.pattern import anchors_of

# The cells of the coarse and the fine table. By ratio, they are for each 18 anchors.
CELLS_BY_RATIO = (256, 1024)
CELLS_ON_GRID = (1024, 6144)

STARTS = (6, 2, 2, 2, 2, 2)
"""How many random starts each round has."""
LOST_CELLS = 64
"""How many cells each round adds for lost boxes."""
LOST_WEIGHT = 0.04
"""The least share of the weight that lost boxes get in the second round. It doubles in each."""


@dataclass(frozen=True)
class Trial:
    """Unknowns, and what their anchors do for all the training boxes."""

    unknowns: F64
    coverage: Coverage
    changes: int
    """How many anchors are new. All the scales and ratios together count as one."""


def tables(matcher: Matcher, weights: F64, current: Coverage) -> list[F32]:
    """Returns the coarse and the fine table, given a weight for each training box."""
    if matcher.on_grid:
        return [_sample(matcher.table, weights, cells) for cells in CELLS_ON_GRID]
    # The few boxes that are missed now decide, so they get as many cells as all the rest.
    cell_counts = [cells * math.ceil(len(matcher.levels) / 18) for cells in CELLS_BY_RATIO]
    halves = []
    for members in (current.is_served, ~current.is_served):
        if members.any():
            sizes = matcher.boxes.sizes.compress(members, axis=1)
            share = weights[members].sum() / weights.sum()
            compressed = compress(sizes, whole_weights(weights[members]), cell_counts)
            halves.append([_reweighted(table, share) for table in compressed])
    return [np.hstack(parts) for parts in zip(*halves, strict=True)]


def restart(search: Search, random: np.random.Generator) -> tuple[F64, int]:
    """Returns the unknowns that it chose, and their recall in fixed point."""
    brief = search.for_detector()
    proposer = crossed if brief.valuation.formula.ratios else replacing
    trials = [_try(brief.start, brief)] if brief.is_repair else []
    lost_weight = LOST_WEIGHT
    for starts in STARTS:
        proposals = []
        for _ in range(starts):
            proposals += proposer.propose(search.coarse, brief.start, brief.valuation, random)
        latest = [_try(unknowns, brief) for unknowns in proposer.shortlist(search, proposals)]
        trials += latest
        chosen = _choose(trials, brief)

        wanted = latest
        if brief.is_repair:
            # If harm did not count, these would gain clearly more, or would be chosen.
            wanted = [
                each for each in latest if gains.is_worthwhile(chosen.coverage, each.coverage)
            ]
            wanted.append(_fewest_changes([trials[0], chosen, *latest]))
        is_lost = np.any([_lost_boxes(each.coverage, brief) for each in wanted], axis=0)
        if not is_lost.any():
            break
        search = _with_more_weight(search, brief.matcher, is_lost, lost_weight)
        lost_weight *= 2
    return chosen.unknowns, int(chosen.coverage.recall * UNIT)


def pick(search: Search, finalists: list[F64]) -> F64:
    brief = search.for_detector()
    if not brief.is_repair:
        return finalists[0]
    return _choose([_try(each, brief) for each in (brief.start, *finalists)], brief).unknowns


def _try(unknowns: F64, brief: Brief) -> Trial:
    formula = brief.valuation.formula
    anchors = anchors_of(unknowns, formula)
    if formula.ratios:
        changes = int(any(unknowns != brief.start))
    else:
        in_use = anchors_of(brief.start, formula).tolist()
        changes = sum(anchor not in in_use for anchor in anchors.tolist())
    return Trial(unknowns, brief.matcher.coverage(anchors), changes)


def _choose(trials: list[Trial], brief: Brief) -> Trial:
    """In a repair, the first trial is of the anchors in use, and may be chosen too."""
    if not brief.is_repair:
        return max(trials, key=lambda each: each.coverage.recall)
    in_use, *others = trials
    harmless = [each for each in others if gains.is_harmless(brief.current, each.coverage)]
    return _fewest_changes([in_use, *harmless])


def _fewest_changes(trials: list[Trial]) -> Trial:
    """Returns the trial with the fewest changes, unless more gain enough for each further one."""
    chosen, *others = sorted(trials, key=lambda each: each.changes)
    for each in others:
        more_changes = max(each.changes - chosen.changes, 1)
        if gains.is_worthwhile(chosen.coverage, each.coverage, more_changes):
            chosen = each
    return chosen


def _lost_boxes(coverage: Coverage, brief: Brief) -> Mask:
    """Marks the training boxes whose loss keeps a set from being chosen."""
    current = brief.current
    # There is a flag for each class and band. A loss overall counts against all of them.
    is_harmed = np.full(current.seen.shape, not gains.loses_none_overall(current, coverage))
    if brief.is_repair:
        is_harmed[gains.harmed(current, coverage, BY_CLASS)] = True
        is_harmed[:, gains.harmed(current, coverage, BY_BAND)] = True
    is_lost: Mask = current.is_served & ~coverage.is_served
    is_lost &= is_harmed.take(brief.matcher.boxes.groups)
    return is_lost


def _with_more_weight(search: Search, matcher: Matcher, is_lost: Mask, least: float) -> Search:
    """Adds a sample of the lost boxes to both tables, at twice their weight or at `least`."""
    weights = matcher.boxes.weights
    share = min(max(2 * weights[is_lost].sum() / weights.sum(), least), 0.5)
    added = _reweighted(_sample(matcher.table, weights * is_lost, LOST_CELLS), share)
    coarse = np.hstack((_reweighted(search.coarse, 1 - share), added))
    fine = np.hstack((_reweighted(search.fine, 1 - share), added))
    return replace(search, coarse=coarse, fine=fine)


def _sample(table: F32, weights: F64, cells: int) -> F32:
    """Returns that many columns of equal weight, drawn evenly in proportion to `weights`."""
    totals = np.cumsum(weights)
    drawn = np.searchsorted(totals, np.arange(0.5, cells) / cells * totals[-1])
    sample: F32 = table.take(drawn, axis=1)
    sample[WEIGHT] = 1 / cells
    return sample


def _reweighted(table: F32, factor: float) -> F32:
    scaled = table.copy()
    scaled[WEIGHT] *= factor
    return scaled
