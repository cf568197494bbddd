"""Scores anchors on a job's boxes: overall, by class and by size.

With a detector, coverage is of its training boxes. With none, the annotated boxes stand in for
those, and that is the only difference that the tasks see.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64
from anchorsmith.dataset.boxes import InputBoxes
from anchorsmith.detectors.forms import stock_ssd
from anchorsmith.detectors.profiles import PROFILES, YOLOV5
from anchorsmith.engine.assignment import Assignment
from anchorsmith.engine.augment import TrainingBoxes, training_boxes
from anchorsmith.engine.climb import IOU
from anchorsmith.engine.gains import BY_BAND, BY_CLASS, Coverage
from anchorsmith.engine.pattern import Form, anchors_of
from anchorsmith.engine.score import BANDS, Tally, best_scores, means, tally
from anchorsmith.errors import InputError, Reason, printable
from anchorsmith.spec.resolve import has_stock
from anchorsmith.tasks.base import Inputs
from anchorsmith.tasks.dropped import notes_on_dropped, too_small
from anchorsmith.tasks.trainer import augmentation_of, form_of, longest_sides, to_array, trainer_of


@dataclass
class Scorer:
    """Scores anchors on one set of boxes, by one spec."""

    boxes: InputBoxes
    spec: v1.Spec
    earlier: F64 | None = None
    """The unknowns of an earlier fit, to take the place of the anchors in use."""

    def __post_init__(self) -> None:
        self.profile = PROFILES.get(self.spec.detector, YOLOV5)
        self._tallies: dict[bytes, Tally] = {}

    @cached_property
    def training_boxes(self) -> TrainingBoxes:
        boxes, spec = self.boxes, self.spec
        assert boxes.frames is not None
        seen = training_boxes(boxes.sizes, boxes.frames, boxes.classes, augmentation_of(spec))
        if not len(seen.groups):
            causes = " ".join(notes_on_dropped(boxes, spec)) or "They are too thin for it."
            message = f"{spec.detector} would train on none of the boxes. {causes}"
            raise InputError(Reason.NO_BOXES, message)
        return seen

    @cached_property
    def form(self) -> Form:
        return form_of(self.spec)

    @property
    def listed(self) -> F64:
        """The anchors that the spec gives, or else the stock ones. With no detector, YOLOv5's."""
        spec, form = self.spec, self.profile.form
        if spec.current:
            return to_array(spec.current)
        if form and form.ssd_ratios:
            return np.vstack(stock_ssd(form, (spec.size.width, spec.size.height)))
        return np.array(self.profile.stock)

    @cached_property
    def current(self) -> "Scores":
        spec, profile, anchors = self.spec, self.profile, self.listed
        if self.earlier is not None:
            return self.scores(anchors_of(self.earlier, self.form))
        if profile.form:
            anchors = np.minimum(anchors, longest_sides(spec))
            anchors = (np.rint(anchors / profile.grain) * profile.grain).round(2)
        has_anchors_for_levels = spec.current or has_stock(spec)
        return Scores(
            self, anchors, list(spec.strides if has_anchors_for_levels else profile.strides), True
        )

    @property
    def current_title(self) -> str:
        if self.spec.current:
            return "Current"
        return f"{'YOLOv5' if self.profile is YOLOV5 else self.spec.detector} stock"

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
    """New anchors are written with a mask for each, so only those in use can be in none."""

    @property
    def tally(self) -> Tally:
        return self.scorer.tally(self.anchors)

    @cached_property
    def coverage(self) -> Coverage:
        spec, anchors = self.scorer.spec, self.anchors
        if not spec.detector:
            boxes, *_, matched = np.moveaxis(self.tally.sums.astype(float), 2, 0)
            return Coverage(boxes.astype(int), boxes, matched, boxes)
        unmasked = to_array(spec.unmasked if self.in_use else ())
        is_six = len(anchors) == len(np.unique(anchors, axis=0)) == 6 and not spec.unmasked
        if self.in_use and is_six and self.scorer.profile.skips_first_of_six:
            unmasked, anchors = np.split(anchors, [1])
        trainer = replace(trainer_of(spec, self.strides, len(anchors)), unmasked=unmasked)
        return Assignment(self.scorer.training_boxes, trainer).coverage(anchors)

    def is_same_as(self, other: "Scores") -> bool:
        """Equal anchors can still differ by their masks."""
        is_equal = np.array_equal(self.anchors, other.anchors)
        return is_equal and self.coverage.overall == other.coverage.overall

    def overall(self) -> v1.Metrics:
        (metrics,) = self.metrics((BY_BAND, BY_CLASS))
        scorer = self.scorer
        if scorer.spec.detector:
            seen = scorer.training_boxes
            ious, _ = best_scores(seen.sizes, self.anchors, IOU)
            metrics.training_iou = round(float(np.average(ious, weights=seen.weights)), 6)
            metrics.dropped = round(too_small(scorer.boxes, scorer.spec).mean(), 8)
        return metrics

    def baseline(self, title: str) -> v1.Baseline:
        return v1.Baseline(title=title, anchors=to_messages(self.anchors), metrics=self.overall())

    def metrics(self, by: int | tuple[int, int]) -> list[v1.Metrics]:
        """Of each class, of each band, or of all the boxes."""
        coverage, profile = self.coverage, self.scorer.profile
        totals = np.reshape([coverage.served.sum(by), coverage.assigned.sum(by)], (2, -1))
        shares = (totals / np.maximum(coverage.seen.sum(by), 1e-9)).round(8)
        rows = np.column_stack((means(self.tally.sums.sum(by).reshape(-1, 5)), shares.T))
        listed = []
        for mean_iou, fitness, bpr, served, assigned in rows.tolist():
            metrics = v1.Metrics(mean_iou=mean_iou, fitness=fitness, bpr=bpr, matched=served)
            if profile.least_iou:
                metrics.unassigned = 1 - assigned
            elif profile.best_anchor and not self.scorer.spec.match_iou:
                metrics.matched = assigned
                metrics.served = served
            listed.append(metrics)
        return listed


def scorer_of(inputs: Inputs, source: int = 0) -> Scorer:
    """One for the whole job, so that its stages share their work where they share a process."""
    if source not in inputs.scorers:
        inputs.scorers[source] = Scorer(inputs.boxes(source), inputs.spec)
    scorer: Scorer = inputs.scorers[source]
    return scorer


def to_messages(anchors: F64) -> list[v1.Anchor]:
    return [v1.Anchor(width=width, height=height) for width, height in anchors.tolist()]


def objective_score(metrics: v1.Metrics, spec: v1.Spec) -> float:
    return metrics.fitness if spec.objective == v1.Spec.RATIO else metrics.mean_iou


def breakdown(current: Scores, fitted: Scores | None) -> v1.Breakdown:
    def groups(names: Iterable[str], by: int) -> list[v1.Group]:
        before = current.metrics(by)
        after = fitted.metrics(by) if fitted else [None] * len(before)
        rows = zip(names, current.coverage.annotated.sum(by), before, after, strict=False)
        return [
            v1.Group(name=printable(name), boxes=boxes, current=old, fitted=new)
            for name, boxes, old, new in rows
            if boxes
        ]

    classes = groups(current.scorer.boxes.class_names, BY_CLASS)
    return v1.Breakdown(classes=classes, sizes=groups(BANDS, BY_BAND))
