"""The scores in plain NumPy, straight from their definitions. Sizes and anchors are (n, 2)."""

import numpy as np

from anchorsmith.engine.score import IOU


def iou(sizes, anchors):
    overlap = np.minimum(sizes[:, None], anchors[None]).prod(axis=2)
    return overlap / (sizes.prod(axis=1)[:, None] + anchors.prod(axis=1)[None] - overlap)


def ratio(sizes, anchors, cutoff):
    ratios = sizes[:, None] / anchors[None]
    scores = np.minimum(ratios, 1 / ratios).min(axis=2)
    return np.where(scores > cutoff, scores, 0)


def scores(sizes, anchors, objective):
    sizes, anchors = np.asarray(sizes, float), np.asarray(anchors, float)
    return ratio(sizes, anchors, objective.cutoff) if objective.by_ratio else iou(sizes, anchors)


def objective(sizes, anchors, objective=IOU, weights=None):
    return np.average(scores(sizes, anchors, objective).max(axis=1), weights=weights)


def random_sizes(count, seed=0):
    random = np.random.default_rng(seed)
    scale = random.normal(4, 0.9, (count, 1))
    return np.exp(scale + random.normal(0, 0.4, (count, 2))).astype(np.float32)
