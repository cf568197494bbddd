"""Exact scores of anchors, on every box."""

import heapq
from dataclasses import dataclass

import numpy as np

from anchorsmith.arrays import F32, F64, I32, I64, Floats, Indices
from anchorsmith.engine.climb import IOU, UNIT, Objective, assign, fitness
from anchorsmith.engine.compress import Table
from anchorsmith.engine.kernel import kernel

BLOCK = 8192
"""Boxes at a time, so that the passes over one block stay in the processor's cache."""

BANDS = {"small": 32, "medium": 96, "large": np.inf}
"""COCO's bands of size: the square root of area, in input pixels, is under this."""
SMALL_AREA, MEDIUM_AREA = BANDS["small"] ** 2, BANDS["medium"] ** 2
IOU_BINS = 20
BADLY_SERVED, MOST_LISTED = 0.5, 10


@dataclass(frozen=True)
class Tally:
    sums: I64
    """(classes, bands, 5): boxes, IoU, ratio score, boxes with a ratio match, boxes matched."""
    served: I64
    """How many boxes each anchor has the best IoU with."""
    iou_histogram: I64
    worst: list[tuple[int, float]]
    """The boxes with the lowest IoU, and that IoU, if it is under `BADLY_SERVED`."""


def means(sums: I64) -> F64:
    """Mean IoU, fitness and BPR, for each row of (n, 5) sums of a `Tally`."""
    return np.asarray(sums[:, 1:4] / np.maximum(sums[:, :1], 1) / np.array([UNIT, UNIT, 1])).round(
        8
    )


def best_scores(sizes: F32, anchors: Floats, objective: Objective) -> tuple[F32, I32]:
    """Each box's best score and the anchor that gives it."""
    best, owner = np.empty(sizes.shape[1], np.float32), np.empty(sizes.shape[1], np.int32)
    assign(sizes[0], sizes[1], anchors.astype(np.float32, order="C"), objective, best, owner)
    return best, owner


def table_score(table: Table, anchors: Floats, objective: Objective) -> float:
    blocks = (table.columns[:, at : at + BLOCK] for at in range(0, table.columns.shape[1], BLOCK))
    return float(
        sum((best_scores(b, anchors, objective)[0] * b[2]).sum(dtype=float) for b in blocks)
    )


def tally(
    sizes: F32, classes: Indices, anchors: F64, anchor_t: float = 4.0, match_iou: float = 0.0
) -> Tally:
    """A box is matched from `match_iou` up or, if that is 0, by the ratio of its sides."""
    shapes = (int(classes.max()) + 1, len(BANDS), 5), len(anchors), IOU_BINS
    sums, served, histogram = (np.zeros(shape, np.int64) for shape in shapes)
    worst, cutoff = list[tuple[float, float, float, int, int]](), BADLY_SERVED - 1e-6
    for start in range(0, len(classes), BLOCK):
        block, labels = sizes[:, start : start + BLOCK], classes[start : start + BLOCK]
        iou, owner = best_scores(block, anchors, IOU)
        ratio, _ = best_scores(block, anchors, fitness(anchor_t))
        area, labels = block[0] * block[1], labels.astype(np.int32)
        add_up(area, labels, iou, ratio, owner, match_iou, sums, served, histogram)
        if (bad := np.flatnonzero(iou <= cutoff)).size:
            bad = bad[iou[bad] <= np.sort(iou[bad])[:MOST_LISTED][-1]]
            columns = iou[bad], block[0, bad], block[1, bad], labels[bad], bad + start
            rows = zip(*(column.tolist() for column in columns), strict=True)
            worst = heapq.nsmallest(MOST_LISTED, [*worst, *rows])
            cutoff = worst[-1][0] if len(worst) == MOST_LISTED else cutoff
    return Tally(sums, served, histogram, [(row[-1], row[0]) for row in worst])


@kernel
def add_up(
    area: F32,
    classes: I32,
    iou: F32,
    ratio: F32,
    owner: I32,
    match_iou: float,
    sums: I64,
    served: I64,
    histogram: I64,
) -> None:
    for i in range(len(area)):
        label, band = (
            np.uint32(classes[i]),
            np.uint32((area[i] >= SMALL_AREA) + (area[i] >= MEDIUM_AREA)),
        )
        sums[label, band, 0] += 1
        sums[label, band, 1] += np.int64(iou[i] * UNIT)
        sums[label, band, 2] += np.int64(ratio[i] * UNIT)
        sums[label, band, 3] += ratio[i] > 0
        sums[label, band, 4] += iou[i] >= match_iou if match_iou else ratio[i] > 0
        served[np.uint32(owner[i])] += 1
        histogram[np.uint32(min(iou[i] * IOU_BINS, IOU_BINS - 1))] += 1
