"""Which training boxes a trainer gives to some anchors, and the kernels that estimate it.

`table` is (3, n) as in `climb`. For a rule on the grid it has two more rows for each level: how far
each box's centre is from the nearest anchor's, across and down.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from anchorsmith.arrays import F32, F64, I32, I64, Mask
from anchorsmith.engine.augment import TrainingBoxes
from anchorsmith.engine.climb import IOU, ONE, UNIT, ZERO, Objective, pair_score
from anchorsmith.engine.kernel import kernel
from anchorsmith.engine.score import best_scores

HALF = np.float32(0.5)
RAMP = 0.15
"""In a search, a match fades in over this share of the threshold, so that there is a slope."""


class Rule(NamedTuple):
    """When a box is within an anchor's reach."""

    on_grid: bool
    """By IoU with the anchor where it really stands, and not by the ratio of their sides."""
    threshold: float


@dataclass(frozen=True)
class Masks:
    """For a trainer that gives each box to its best anchor, however poor, if a level has that."""

    unmasked: F64
    """(m, 2) anchors that compete for boxes and are on no level."""
    also_from_iou: float = 1.0
    """An anchor with a higher IoU than this gets the box too."""


@dataclass(frozen=True)
class Coverage:
    """Each array is (classes, bands), in annotated boxes."""

    annotated: I64
    seen: F64
    """What augmentation leaves of them."""
    matched: F64
    served: F64
    """Matched and within reach. Only under `Masks` can a box be the one without the other."""
    by_level: Mask | None = None
    """(levels, n): whether each level serves each training box."""


def coverage(
    boxes: TrainingBoxes, anchors: F64, strides: list[int], rule: Rule, masks: Masks | None
) -> Coverage:
    by_level = within_reach(boxes, anchors, strides, rule)
    matched = served = by_level.any(axis=0)
    if masks:
        best, owner = best_scores(boxes.columns, anchors, IOU)
        matched = np.ones_like(served)
        if len(masks.unmasked):
            rival, _ = best_scores(boxes.columns, masks.unmasked, IOU)
            matched = (best >= rival) | (best > masks.also_from_iou)
        served = matched & served
        by_level = (_levels(anchors, strides)[owner] == np.arange(len(strides))[:, None]) & served

    def total(groups: I32) -> F64:
        draws = np.bincount(groups, minlength=len(boxes.weights))
        return (draws * boxes.weights).reshape(boxes.counts.shape)

    groups = boxes.groups
    totals = total(groups), total(groups[matched]), total(groups[served])
    return Coverage(boxes.counts, *totals, by_level)


def within_reach(boxes: TrainingBoxes, anchors: F64, strides: list[int], rule: Rule) -> Mask:
    """(levels, n): whether some anchor of each level reaches each box."""
    table = (
        with_offsets(boxes.columns[:3], boxes.columns[2:], strides)
        if rule.on_grid
        else boxes.columns
    )
    reach = np.zeros((len(strides), table.shape[1]), np.float32)
    for (a, b), level in zip(anchors.astype(np.float32), _levels(anchors, strides), strict=True):
        extend_reach(table, a, b, level, rule.on_grid, reach[level])
    return reach > rule.threshold


def _levels(anchors: F64, strides: list[int]) -> I32:
    """Anchors go level by level. If one is left out of the masks, that is the first."""
    from_coarsest = np.arange(len(anchors)) * len(strides) // len(anchors)
    return (len(strides) - 1 - from_coarsest[::-1]).astype(np.int32)


def with_offsets(table: F32, centres: F32, strides: list[int]) -> F32:
    offsets = (np.abs(centres - np.rint(centres / stride) * stride) for stride in strides)
    return np.vstack((table, *offsets))


@kernel
def extend_reach(
    table: F32, a: float, b: float, level: np.int32, on_grid: bool, reach: F32
) -> None:
    """Raise each box's `reach` to what the anchor a x b on that level has of it."""
    widths, heights = table[0], table[1]
    if not on_grid:
        for i in range(len(reach)):
            reach[i] = max(reach[i], pair_score(widths[i], heights[i], a, b, Objective(True, 0.0)))
        return
    across, down = table[3 + 2 * level], table[4 + 2 * level]
    for i in range(len(reach)):
        w, h = widths[i], heights[i]
        wide = max(min(min(w, a), (w + a) * HALF - across[i]), ZERO)
        overlap = wide * max(min(min(h, b), (h + b) * HALF - down[i]), ZERO)
        reach[i] = max(reach[i], overlap / (w * h + a * b - overlap))


@kernel
def add_anchor(
    table: F32, a: float, b: float, level: np.int32, rule: Rule, objective: Objective, best: F32
) -> None:
    """`best` is (2, n): each box's reach, and its score by the objective where that is another."""
    extend_reach(table, a, b, level, rule.on_grid, best[0])
    if objective.by_ratio == rule.on_grid:
        widths, heights, fit = table[0], table[1], best[1]
        for i in range(len(fit)):
            fit[i] = max(fit[i], pair_score(widths[i], heights[i], a, b, objective))


@kernel
def box_worth(reach: float, fit: float, rule: Rule, match_weight: float) -> float:
    """From 0 to 1. `match_weight` of it is for being within reach, and the rest for a close fit."""
    slope = np.float32(1 / (RAMP * rule.threshold))
    matched = min(max((reach - np.float32(rule.threshold)) * slope + HALF, ZERO), ONE)
    return np.float32(match_weight) * matched + np.float32(1 - match_weight) * fit  # type: ignore[return-value]


@kernel
def fits(best: F32, rule: Rule, objective: Objective) -> F32:
    return best[1] if objective.by_ratio == rule.on_grid else best[0]  # type: ignore[no-any-return]


@kernel
def worth(table: F32, best: F32, rule: Rule, objective: Objective, match_weight: float) -> int:
    """The mean of `box_worth`, in fixed point."""
    shares, reach, fit, total = table[2], best[0], fits(best, rule, objective), np.int32(0)
    for i in range(len(shares)):
        gain = shares[i] * UNIT * box_worth(reach[i], fit[i], rule, match_weight)
        total = np.int32(total + np.int32(gain))
    return int(total)
