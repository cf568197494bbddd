"""How closely anchors fit boxes.

There are two scores, each from 0 to 1. The *IoU* is that of a box and an anchor with one centre.
The *ratio score* is the smaller side over the larger, on the axis where they differ most. Its mean
is YOLOv5's *fitness*. A box takes the score of its best anchor, which is called its *owner*.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from anchorsmith.arrays import F32, F64, I32, I64, Floats, Indices
from anchorsmith.engine.kernel import HEIGHT, ONE, UNIT, WEIGHT, WIDTH, ZERO, kernel

BLOCK = 8192
"""Boxes at a time, so that scoring needs no memory for each box."""

SMALL_AREA = 32**2
MEDIUM_AREA = 96**2
BANDS = ("small", "medium", "large")
"""COCO's bands of size, by area in input pixels."""

IOU_BINS = 20
POOR_IOU = 0.499999
"""A box is listed among the worst only if its IoU is clearly under a half."""
MOST_LISTED = 10

# What a tally adds up. The two scores are in fixed point.
BOXES, IOU_SUM, RATIO_SUM, IN_REACH, MATCHED = range(5)


class Objective(NamedTuple):
    """How a box is scored against an anchor."""

    by_ratio: bool
    """By the ratio score, and not by IoU."""
    cutoff: float
    """A score up to this counts as 0."""


IOU = Objective(by_ratio=False, cutoff=0.0)


def fitness(anchor_t: float) -> Objective:
    return Objective(by_ratio=True, cutoff=1 / anchor_t)


class PoorFit(NamedTuple):
    """A box that no anchor fits. The fields are in the order of sorting, so that the order of
    reading does not decide which boxes are listed."""

    iou: float
    width: float
    height: float
    label: int
    box: int
    """Its place among all the boxes."""


@dataclass(frozen=True)
class Tally:
    """The exact scores of some anchors, on every box."""

    sums: I64
    """(classes, bands, 5): the last axis is `BOXES` to `MATCHED`."""
    boxes_by_anchor: I64
    """How many boxes each anchor has the best IoU with."""
    iou_histogram: I64
    worst: list[PoorFit]


def tally(
    sizes: F32, classes: Indices, anchors: F64, anchor_t: float = 4.0, match_iou: float = 0.0
) -> Tally:
    """A box is matched from `match_iou` up or, if that is 0, by the ratio of its sides."""
    sums = np.zeros((int(classes.max()) + 1, len(BANDS), 5), np.int64)
    by_anchor = np.zeros(len(anchors), np.int64)
    histogram = np.zeros(IOU_BINS, np.int64)
    anchors_f32 = anchors.astype(np.float32, order="C")
    worst: list[PoorFit] = []
    cutoff = POOR_IOU
    for start in range(0, len(classes), BLOCK):
        span = slice(start, start + BLOCK)
        widths, heights = sizes[:, span]
        labels = classes[span].astype(np.int32)
        ious = _add_up(
            widths,
            heights,
            labels,
            anchors_f32,
            fitness(anchor_t),
            match_iou,
            sums,
            by_anchor,
            histogram,
        )

        (poor,) = np.nonzero(ious <= cutoff)
        if poor.size:
            # Only the worst of the block can make the list, and those that tie with them.
            poor = poor[ious[poor] <= np.sort(ious[poor])[:MOST_LISTED][-1]]
            columns = (ious[poor], widths[poor], heights[poor], labels[poor], start + poor)
            worst += map(PoorFit, *(column.tolist() for column in columns))
            worst = sorted(worst)[:MOST_LISTED]
        # Once the list is full, few boxes of later blocks need a look.
        if len(worst) == MOST_LISTED:
            cutoff = worst[-1].iou
    return Tally(sums, by_anchor, histogram, worst)


def means(sums: I64) -> F64:
    """From n rows of a tally's sums to (n, 3): mean IoU, fitness and best possible recall."""
    sums = sums.reshape(-1, 5)
    boxes = np.maximum(sums[:, BOXES, None], 1)
    averages: F64 = sums[:, IOU_SUM:MATCHED] / boxes / np.array([UNIT, UNIT, 1])
    return averages.round(8)


def best_scores(sizes: F32, anchors: Floats, objective: Objective) -> tuple[F32, I32]:
    """Returns each box's score and its owner. `sizes` may be a table."""
    return assign(sizes[WIDTH], sizes[HEIGHT], anchors.astype(np.float32, order="C"), objective)


def table_score(table: F32, anchors: Floats, objective: Objective) -> float:
    """Returns the sum of each cell's score times its weight."""
    scores, _ = best_scores(table, anchors, objective)
    return float((scores * table[WEIGHT]).sum(dtype=float))


@kernel
def pair_score(w: float, h: float, anchor_w: float, anchor_h: float, by_ratio: bool) -> float:
    """The score of a box of w x h with one anchor, before any cutoff."""
    shared_w = min(w, anchor_w)
    shared_h = min(h, anchor_h)
    if by_ratio:
        return min(shared_w / max(w, anchor_w), shared_h / max(h, anchor_h))
    overlap = shared_w * shared_h
    return overlap / (w * h + anchor_w * anchor_h - overlap)


@kernel
def assign(widths: F32, heights: F32, anchors: F32, objective: Objective) -> tuple[F32, I32]:
    """Returns each size's score and its owner. A tie goes to the first anchor."""
    scores = np.empty(len(widths), np.float32)
    owners = np.empty(len(widths), np.int32)
    assign_into(scores, owners, widths, heights, anchors, objective)
    return scores, owners


@kernel
def assign_into(
    scores: F32, owners: I32, widths: F32, heights: F32, anchors: F32, objective: Objective
) -> None:
    """`assign`, into arrays that are used again. That saves 7% of a restart of 3 anchors."""
    scores[:] = -ONE
    for anchor in range(len(anchors)):
        anchor_w = anchors[anchor, WIDTH]
        anchor_h = anchors[anchor, HEIGHT]
        # Every value is loaded and stored, with no branch, so that the loop is vectorised.
        for i in range(len(widths)):
            score = pair_score(widths[i], heights[i], anchor_w, anchor_h, objective.by_ratio)
            best = scores[i]
            owner = owners[i]
            owners[i] = np.int32(anchor) if score > best else owner
            scores[i] = max(score, best)
    if objective.by_ratio:
        for i in range(len(widths)):
            scores[i] = above_cutoff(scores[i], objective)


@kernel
def above_cutoff(score: float, objective: Objective) -> float:
    return score if score > np.float32(objective.cutoff) else ZERO  # type: ignore[return-value]


@kernel
def weighted_sum(weights: F32, scores: F32) -> int:
    """In fixed point."""
    total = np.int32(0)
    for i in range(len(weights)):
        # Without the outer cast, numba would widen the sum to 64 bits.
        total = np.int32(total + np.int32(weights[i] * UNIT * scores[i]))
    return int(total)


@kernel
def band_of(area: float) -> int:
    """Returns a place in `BANDS`."""
    return (area >= SMALL_AREA) + (area >= MEDIUM_AREA)


@kernel
def _add_up(
    widths: F32,
    heights: F32,
    classes: I32,
    anchors: F32,
    by_ratio: Objective,
    match_iou: float,
    sums: I64,
    by_anchor: I64,
    histogram: I64,
) -> F32:
    """Adds a block of boxes to the three arrays of a tally, and returns each box's IoU."""
    ious, owners = assign(widths, heights, anchors, IOU)
    ratios, _ = assign(widths, heights, anchors, by_ratio)
    for i in range(len(ious)):
        iou = ious[i]
        ratio = ratios[i]
        is_in_reach = ratio > 0
        # An unsigned index spares numba's test for counting from the end.
        group = sums[np.uint32(classes[i]), np.uint32(band_of(widths[i] * heights[i]))]
        group[BOXES] += 1
        group[IOU_SUM] += np.int64(iou * UNIT)
        group[RATIO_SUM] += np.int64(ratio * UNIT)
        group[IN_REACH] += is_in_reach
        group[MATCHED] += iou >= match_iou if match_iou else is_in_reach
        by_anchor[np.uint32(owners[i])] += 1
        histogram[np.uint32(min(iou * IOU_BINS, IOU_BINS - 1))] += 1
    return ious
