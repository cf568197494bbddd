"""The small histograms that a result carries, so that a report needs no dataset."""

from collections.abc import Iterator

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F32, F64, I64, Mask
from anchorsmith.dataset.boxes import InputBoxes
from anchorsmith.engine.score import BLOCK, Tally
from anchorsmith.errors import printable
from anchorsmith.tasks.scoring import Scores

SIDE, TRAINING_SIDE = 64, 32


def charts(current: Scores, fitted: Scores) -> v1.Charts:
    boxes, anchors = current.scorer.boxes, np.vstack((fitted.anchors, current.anchors))
    low, high = _axes(boxes.sizes, anchors)
    counts = np.zeros(SIDE * SIDE, np.int64)
    for start in range(0, boxes.sizes.shape[1], 4 * BLOCK):
        cells = _cells(boxes.sizes[:, start : start + 4 * BLOCK], low, high, SIDE)
        counts += np.bincount(cells, minlength=len(counts))
    drawn = v1.Charts(
        low_px=2**low,
        high_px=2**high,
        density=_as_bytes(np.sqrt(counts / counts.max())),
        current_iou=current.tally.iou_histogram.tolist(),
        fitted_iou=fitted.tally.iou_histogram.tolist(),
        training=_training(current, fitted, anchors) if current.scorer.spec.detector else None,
    )
    drawn.worst.extend(worst_boxes(boxes, fitted.tally))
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


def _training(current: Scores, fitted: Scores, anchors: F64) -> v1.TrainingChart:
    seen = current.scorer.training_boxes
    low, high = _axes(seen.sizes, anchors)
    cells, weights = _cells(seen.sizes, low, high, TRAINING_SIDE), seen.weights
    counts = np.bincount(cells, weights, TRAINING_SIDE**2)

    def part(members: Mask) -> v1.TrainingChart.Part:
        own = np.bincount(cells, weights * members, len(counts))
        shares = own[counts > 0] / counts[counts > 0]
        return v1.TrainingChart.Part(
            share=round(own.sum() / counts.sum(), 6), cells=_as_bytes(shares)
        )

    def assignment(scores: Scores) -> v1.TrainingChart.Assignment:
        by_level = scores.coverage.by_level
        assert by_level is not None
        return v1.TrainingChart.Assignment(
            levels=map(part, by_level),
            strides=scores.strides,
            missed=part(np.asarray(~by_level.any(axis=0))),
        )

    return v1.TrainingChart(
        low_px=2**low,
        high_px=2**high,
        density=_as_bytes(np.sqrt(counts / counts.max())),
        current=assignment(current),
        fitted=None if fitted.is_same_as(current) else assignment(fitted),
    )


def _axes(sizes: F32, anchors: F64) -> tuple[float, float]:
    """The powers of two between which all the sizes and anchors lie."""
    low = np.floor(np.log2(max(min(sizes.min(), anchors.min()), 0.5)) - 0.1)
    return low, np.ceil(np.log2(max(sizes.max(), anchors.max(), 1)) + 0.1)


def _cells(sizes: F32, low: float, high: float, side: int) -> I64:
    logs = np.log2(sizes) - np.float32(low)
    column, row = np.maximum(logs * np.float32(side / (high - low)), 0).astype(np.int32)
    return np.asarray(row * side + column, np.int64)


def _as_bytes(shares: F64) -> bytes:
    return np.ceil(255 * shares).astype(np.uint8).tobytes()
