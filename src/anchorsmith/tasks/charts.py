"""The small histograms that a result carries, so that a report needs no dataset."""

from collections.abc import Iterator

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64
from anchorsmith.dataset.sample import Sample
from anchorsmith.engine.score import BLOCK, Tally
from anchorsmith.errors import printable

SIDE = 64


def charts(sample: Sample, anchors: F64, current: Tally, fitted: Tally) -> v1.Charts:
    """`anchors` are all those that will be drawn, which the axes must hold too."""
    low = np.floor(np.log2(max(min(sample.sizes.min(), anchors.min()), 0.5)) - 0.1)
    high = np.ceil(np.log2(max(sample.sizes.max(), anchors.max(), 1)) + 0.1)
    counts = np.zeros(SIDE * SIDE, np.int64)
    for start in range(0, sample.sizes.shape[1], 4 * BLOCK):
        logs = np.log2(sample.sizes[:, start : start + 4 * BLOCK]) - np.float32(low)
        column, row = np.maximum(logs * np.float32(SIDE / (high - low)), 0).astype(np.int32)
        counts += np.bincount(row * SIDE + column, minlength=len(counts))
    drawn = v1.Charts(
        low_px=2**low,
        high_px=2**high,
        density=np.ceil(255 * np.sqrt(counts / counts.max())).astype(np.uint8).tobytes(),
        current_iou=current.iou_histogram.tolist(),
        fitted_iou=fitted.iou_histogram.tolist(),
    )
    drawn.worst.extend(worst_boxes(sample, fitted))
    return drawn


def worst_boxes(sample: Sample, fitted: Tally) -> Iterator[v1.Charts.Box]:
    origins = sample.origins([box for box, _ in fitted.worst])
    for (box, iou), (image, _) in zip(fitted.worst, origins, strict=True):
        width, height = sample.sizes[:, box].astype(float).round(2)
        yield v1.Charts.Box(
            size=v1.Anchor(width=width, height=height),
            iou=round(iou, 4),
            class_name=printable(sample.class_names[sample.classes[box]]),
            image=image,
        )
