"""The small histograms that a result carries, so that a report needs no dataset.

A chart is a square grid over log width and log height, with one byte for each square.
"""

from collections.abc import Iterator

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F32, F64, I32, I64, Mask
from anchorsmith.engine.augment import TrainingBoxes
from anchorsmith.engine.score import BLOCK
from anchorsmith.errors import printable
from anchorsmith.tasks.detector import DetectorTrainer
from anchorsmith.tasks.scores import Scores

SIDE = 64
TRAINING_SIDE = 32


def charts(current: Scores, fitted: Scores) -> v1.Charts:
    trainer = current.trainer
    sizes = trainer.boxes.sizes
    low, high = _axes(sizes, current, fitted)
    counts = np.zeros(SIDE * SIDE)
    for start in range(0, sizes.shape[1], 4 * BLOCK):
        squares = _squares(sizes[:, start : start + 4 * BLOCK], low, high, SIDE)
        counts += np.bincount(squares, minlength=len(counts))
    training = None
    if isinstance(trainer, DetectorTrainer):
        training = _training_chart(trainer.training_boxes, current, fitted)
    return v1.Charts(
        low_px=2**low,
        high_px=2**high,
        density=_density(counts),
        current_iou=current.tally.iou_histogram,
        fitted_iou=fitted.tally.iou_histogram,
        worst=worst_boxes(fitted),
        training=training,
    )


def worst_boxes(fitted: Scores) -> Iterator[v1.Charts.Box]:
    boxes = fitted.trainer.boxes
    worst = fitted.tally.worst
    origins = boxes.origins([each.box for each in worst])
    for each, (image, _) in zip(worst, origins, strict=True):
        width, height = np.array([each.width, each.height], float).round(2)
        yield v1.Charts.Box(
            size=v1.Anchor(width=width, height=height),
            iou=round(each.iou, 4),
            class_name=printable(boxes.class_names[each.label]),
            image=image,
        )


def _training_chart(seen: TrainingBoxes, current: Scores, fitted: Scores) -> v1.TrainingChart:
    """Shows where the training boxes lie, and which level serves them before and after."""
    low, high = _axes(seen.sizes, current, fitted)
    squares = _squares(seen.sizes, low, high, TRAINING_SIDE)
    counts = np.bincount(squares, seen.weights, TRAINING_SIDE**2)
    is_occupied = counts > 0

    def part(members: Mask) -> v1.TrainingChart.Part:
        own = np.bincount(squares, seen.weights * members, len(counts))
        return v1.TrainingChart.Part(
            share=round(own.sum() / counts.sum(), 6),
            cells=_as_bytes(own[is_occupied] / counts[is_occupied]),
        )

    def assignment(scores: Scores) -> v1.TrainingChart.Assignment:
        return v1.TrainingChart.Assignment(
            levels=map(part, scores.coverage.by_level),
            strides=scores.listed_strides or scores.trainer.spec.strides,
            missed=part(~scores.coverage.is_served),
        )

    return v1.TrainingChart(
        low_px=2**low,
        high_px=2**high,
        density=_density(counts),
        current=assignment(current),
        fitted=None if fitted.is_same_as(current) else assignment(fitted),
    )


def _axes(sizes: F32, current: Scores, fitted: Scores) -> tuple[float, float]:
    """Returns the exponents of the powers of two between which all the sizes and anchors lie."""
    anchors = np.append(current.anchors, fitted.anchors)
    least = max(min(sizes.min(), anchors.min()), 0.5)
    most = max(sizes.max(), anchors.max(), 1)
    return np.floor(np.log2(least) - 0.1), np.ceil(np.log2(most) + 0.1)


def _squares(sizes: F32, low: float, high: float, side: int) -> I32:
    """Returns the square that each size falls in, counted row by row."""
    logs = np.log2(sizes) - np.float32(low)
    column, row = np.maximum(logs * np.float32(side / (high - low)), 0).astype(np.int32)
    squares: I32 = row * side + column
    return squares


def _density(counts: F64 | I64) -> bytes:
    """The square root keeps sparse squares visible."""
    return _as_bytes(np.sqrt(counts / counts.max()))


def _as_bytes(shares: F64) -> bytes:
    return np.ceil(255 * shares).astype(np.uint8).tobytes()
