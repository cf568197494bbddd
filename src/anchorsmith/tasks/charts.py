"""The small histograms that a result carries, so that a report needs no dataset."""

from collections.abc import Iterator

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64
from anchorsmith.dataset.boxes import InputBoxes
from anchorsmith.engine.score import BLOCK, Tally
from anchorsmith.errors import printable

SIDE = 64


def charts(boxes: InputBoxes, anchors: F64, current: Tally, fitted: Tally) -> v1.Charts:
    """`anchors` are all those that will be drawn, which the axes must hold too."""
    low = np.floor(np.log2(max(min(boxes.sizes.min(), anchors.min()), 0.5)) - 0.1)
    high = np.ceil(np.log2(max(boxes.sizes.max(), anchors.max(), 1)) + 0.1)
    counts = np.zeros(SIDE * SIDE, np.int64)
    for start in range(0, boxes.sizes.shape[1], 4 * BLOCK):
        logs = np.log2(boxes.sizes[:, start : start + 4 * BLOCK]) - np.float32(low)
        column, row = np.maximum(logs * np.float32(SIDE / (high - low)), 0).astype(np.int32)
        counts += np.bincount(row * SIDE + column, minlength=len(counts))
    drawn = v1.Charts(
        low_px=2**low,
        high_px=2**high,
        density=np.ceil(255 * np.sqrt(counts / counts.max())).astype(np.uint8).tobytes(),
        current_iou=current.iou_histogram.tolist(),
        fitted_iou=fitted.iou_histogram.tolist(),
    )
    drawn.worst.extend(worst_boxes(boxes, fitted))
    return drawn


def worst_boxes(boxes: InputBoxes, fitted: Tally) -> Iterator[v1.Charts.Box]:
    origins = boxes.origins([box for box, _ in fitted.worst])
    for (box, iou), (image, _) in zip(fitted.worst, origins, strict=True):
        width, height = boxes.sizes[:, box].astype(float).round(2)
        yield v1.Charts.Box(
            size=v1.Anchor(width=width, height=height),
            iou=round(iou, 4),
            class_name=printable(boxes.class_names[boxes.classes[box]]),
            image=image,
        )
