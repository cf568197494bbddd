"""Scores anchors on a boxes: overall, by class and by size."""

from collections.abc import Iterable

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64, I64
from anchorsmith.dataset.boxes import InputBoxes
from anchorsmith.detectors.profiles import PROFILES, YOLOV5
from anchorsmith.engine.score import BANDS, Tally, means, tally
from anchorsmith.errors import printable


def to_array(anchors: Iterable[v1.Anchor]) -> F64:
    return np.array([(anchor.width, anchor.height) for anchor in anchors])


def to_messages(anchors: F64) -> list[v1.Anchor]:
    return [v1.Anchor(width=width, height=height) for width, height in anchors.tolist()]


def tally_on(boxes: InputBoxes, anchors: F64, spec: v1.Spec) -> Tally:
    return tally(boxes.sizes, boxes.classes, anchors, spec.anchor_t, spec.match_iou)


def metrics_of(sums: I64) -> v1.Metrics:
    mean_iou, fitness, bpr, matched = means(sums)
    return v1.Metrics(mean_iou=mean_iou, fitness=fitness, bpr=bpr, matched=matched)


def overall(scored: Tally) -> v1.Metrics:
    return metrics_of(scored.sums.sum(axis=(0, 1)))


def objective_score(metrics: v1.Metrics, spec: v1.Spec) -> float:
    return metrics.fitness if spec.objective == v1.Spec.RATIO else metrics.mean_iou


def current_of(spec: v1.Spec) -> tuple[str, F64]:
    """The anchors to compare with, and whose they are."""
    if spec.current:
        return "Current", to_array(spec.current)
    profile = PROFILES.get(spec.detector, YOLOV5)
    title = "YOLOv5 stock" if profile is YOLOV5 else f"{spec.detector} stock"
    return title, as_generated(np.array(profile.stock), spec)


def as_generated(anchors: F64, spec: v1.Spec) -> F64:
    """What the detector makes of these numbers."""
    even = spec.detector and PROFILES[spec.detector].even_sides
    return np.rint(anchors / 2) * 2 if even else anchors.round(2)


def breakdown(boxes: InputBoxes, current: Tally, fitted: Tally | None) -> v1.Breakdown:
    def groups(names: Iterable[str], axis: int) -> list[v1.Group]:
        before: I64 = current.sums.sum(axis=axis)
        after = fitted.sums.sum(axis=axis) if fitted else None
        return [
            v1.Group(
                name=printable(name),
                boxes=sums[0],
                current=metrics_of(sums),
                fitted=None if after is None else metrics_of(after[place]),
            )
            for place, (name, sums) in enumerate(zip(names, before, strict=False))
            if sums[0]
        ]

    return v1.Breakdown(classes=groups(boxes.class_names, 1), sizes=groups(BANDS, 0))
