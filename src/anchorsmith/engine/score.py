"""Exact scores of anchors, on every box."""

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F32, F64, I32
from anchorsmith.engine.climb import assign

BLOCK = 8192
"""Boxes at a time, so that the passes over one block stay in the processor's cache."""


def best_scores(sizes: F32, anchors: F64, match: float) -> tuple[F32, I32]:
    """Each box's best score and the anchor that gives it. `match` is as in `climb`."""
    best, owner = np.empty(sizes.shape[1], np.float32), np.empty(sizes.shape[1], np.int32)
    assign(sizes[0], sizes[1], anchors.astype(np.float32, order="C"), match, best, owner)
    return best, owner


def score(sizes: F32, anchors: F64, anchor_t: float) -> tuple[v1.Metrics, F64]:
    """The metrics, and each anchor's share of the boxes by best IoU."""
    totals, served = np.zeros(3), np.zeros(len(anchors))
    for start in range(0, sizes.shape[1], BLOCK):
        block = sizes[:, start : start + BLOCK]
        iou, owner = best_scores(block, anchors, 0.0)
        ratio, _ = best_scores(block, anchors, 1 / anchor_t)
        totals += iou.sum(dtype=np.float64), ratio.sum(dtype=np.float64), np.count_nonzero(ratio)
        served += np.bincount(owner, minlength=len(anchors))
    mean_iou, fitness, bpr = (totals / sizes.shape[1]).round(8)
    return v1.Metrics(mean_iou=mean_iou, fitness=fitness, bpr=bpr), served / sizes.shape[1]
