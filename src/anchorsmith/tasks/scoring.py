"""Scores anchors on a job's boxes: overall, by class and by size."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64
from anchorsmith.dataset.boxes import InputBoxes
from anchorsmith.detectors.profiles import PROFILES, YOLOV5
from anchorsmith.engine.assignment import Coverage, coverage
from anchorsmith.engine.augment import TrainingBoxes
from anchorsmith.engine.gains import CLASS_GAIN, TRAINING_CLASS_GAIN, Shares
from anchorsmith.engine.score import BANDS, Tally, means, tally
from anchorsmith.errors import printable
from anchorsmith.tasks.base import Inputs
from anchorsmith.tasks.trainer import (
    gives_best_anchor,
    masks_of,
    rule_of,
    seen_by_trainer,
    to_array,
    too_small,
)


class Scorer:
    """Scores anchors on one set of boxes, by one spec."""

    def __init__(self, boxes: InputBoxes, spec: v1.Spec) -> None:
        self.boxes, self.spec = boxes, spec
        self._tallies: dict[bytes, Tally] = {}

    @cached_property
    def training_boxes(self) -> TrainingBoxes:
        return seen_by_trainer(self.boxes, self.spec)

    @cached_property
    def dropped(self) -> float:
        return round(float(too_small(self.boxes, self.spec).mean()), 8)

    @cached_property
    def current(self) -> "Scores":
        """Of the anchors in use or, for no detector and none given, of YOLOv5's."""
        anchors, profile = to_array(self.spec.current), PROFILES.get(self.spec.detector, YOLOV5)
        generated = anchors if self.spec.current else np.array(profile.stock)
        if profile.form != "pairs":
            generated = np.rint(generated / 2) * 2 if profile.even_sides else generated.round(2)
        strides = self.spec.strides if self.spec.current else profile.strides
        return Scores(self, generated, list(strides), in_use=True)

    @property
    def current_title(self) -> str:
        if self.spec.current:
            return "Current"
        return (
            "YOLOv5 stock"
            if self.spec.detector in ("", "yolov5")
            else f"{self.spec.detector} stock"
        )

    def scores(self, anchors: F64) -> "Scores":
        return Scores(self, anchors, list(self.spec.strides))

    def tally(self, anchors: F64) -> Tally:
        if (key := anchors.tobytes()) not in self._tallies:
            boxes, spec = self.boxes, self.spec
            self._tallies[key] = tally(
                boxes.sizes, boxes.classes, anchors, spec.anchor_t, spec.match_iou
            )
        return self._tallies[key]


@dataclass(frozen=True)
class Scores:
    """Of one set of anchors. Each is computed when it is first asked for."""

    scorer: Scorer
    anchors: F64
    strides: list[int]
    in_use: bool = False

    @property
    def tally(self) -> Tally:
        return self.scorer.tally(self.anchors)

    @cached_property
    def coverage(self) -> Coverage:
        spec = self.scorer.spec
        if not spec.detector:
            boxes, matched = self.tally.sums[..., 0], self.tally.sums[..., 4].astype(float)
            return Coverage(boxes, boxes.astype(float), matched, matched)
        anchors, masks = masks_of(spec, self.anchors, self.in_use)
        return coverage(self.scorer.training_boxes, anchors, self.strides, rule_of(spec), masks)

    @property
    def served(self) -> Shares:
        found, least = (
            self.coverage,
            TRAINING_CLASS_GAIN if self.scorer.spec.detector else CLASS_GAIN,
        )
        return Shares.of(found.served, found.seen, found.annotated, least)

    def is_same_as(self, other: "Scores") -> bool:
        """Equal anchors can still differ by their masks."""
        is_equal = np.array_equal(self.anchors, other.anchors)
        return is_equal and self.served.overall == other.served.overall

    def overall(self) -> v1.Metrics:
        (metrics,) = self.metrics((0, 1))
        if self.scorer.spec.detector:
            metrics.dropped = self.scorer.dropped
        return metrics

    def baseline(self, title: str) -> v1.Baseline:
        return v1.Baseline(title=title, anchors=to_messages(self.anchors), metrics=self.overall())

    def metrics(self, summed: int | tuple[int, int]) -> list[v1.Metrics]:
        """Over the axes of classes and bands: by class for 1, and by band for 0."""
        sums = self.tally.sums.sum(axis=summed).reshape(-1, 5)
        found, has_served = self.coverage, gives_best_anchor(self.scorer.spec)
        *counts, seen = (
            c.sum(axis=summed).ravel() for c in (found.matched, found.served, found.seen)
        )
        shares = (np.array(counts) / np.maximum(seen, 1e-9)).round(8)
        return [
            v1.Metrics(
                mean_iou=iou, fitness=fit, bpr=bpr, matched=m, served=s if has_served else None
            )
            for iou, fit, bpr, m, s in np.column_stack((means(sums), shares.T)).tolist()
        ]


def scorer_of(inputs: Inputs, source: int = 0) -> Scorer:
    """One for the whole job, so that its stages share their work where they share a process."""
    if source not in inputs.scorers:
        inputs.scorers[source] = Scorer(inputs.boxes(source), inputs.spec)
    scorer: Scorer = inputs.scorers[source]
    return scorer


def to_messages(anchors: F64) -> list[v1.Anchor]:
    return [v1.Anchor(width=width, height=height) for width, height in anchors.tolist()]


def deciding_score(scores: Scores) -> float:
    """With a detector, the share of its training boxes that are served; else the objective."""
    if scores.scorer.spec.detector:
        return scores.served.overall
    metrics = scores.overall()
    return metrics.fitness if scores.scorer.spec.objective == v1.Spec.RATIO else metrics.mean_iou


def breakdown(current: Scores, fitted: Scores | None) -> v1.Breakdown:
    def groups(names: Iterable[str], summed: int) -> list[v1.Group]:
        counts, before = current.coverage.annotated.sum(axis=summed), current.metrics(summed)
        after = fitted.metrics(summed) if fitted else [None] * len(before)
        rows = zip(names, counts, before, after, strict=False)
        return [
            v1.Group(name=printable(n), boxes=boxes, current=old, fitted=new)
            for n, boxes, old, new in rows
            if boxes
        ]

    return v1.Breakdown(classes=groups(current.scorer.boxes.class_names, 1), sizes=groups(BANDS, 0))
