"""What one set of anchors does for a trainer's boxes, and the messages that say so."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64
from anchorsmith.engine.ceiling import ceiling
from anchorsmith.engine.gains import BY_BAND, BY_CLASS, Coverage
from anchorsmith.engine.score import BANDS, Tally, means
from anchorsmith.errors import printable

if TYPE_CHECKING:
    from anchorsmith.tasks.trainer import Trainer


@dataclass
class Scores:
    """Each score is computed when it is first asked for."""

    trainer: "Trainer"
    anchors: F64
    unknowns: F64 | None = None
    """For a detector's new anchors: the numbers that its config takes."""
    listed_strides: Sequence[int] = ()
    """For a detector's anchors in use: their strides. Those of stock ones may not be the spec's."""
    notes: Sequence[str] = ()

    @property
    def tally(self) -> Tally:
        """How closely they fit the annotated boxes."""
        return self.trainer.tally(self.anchors)

    @cached_property
    def coverage(self) -> Coverage:
        """Which boxes they serve."""
        return self.trainer.coverage(self)

    def is_same_as(self, other: "Scores") -> bool:
        """Equal anchors can still differ by their masks."""
        is_equal = np.array_equal(self.anchors, other.anchors)
        return is_equal and self.coverage.recall == other.coverage.recall

    def overall(self, with_ceiling: bool = False) -> v1.Metrics:
        trainer = self.trainer
        (metrics,) = self.metrics((BY_BAND, BY_CLASS))
        metrics.MergeFrom(trainer.training_metrics(self.anchors))
        if with_ceiling:
            metrics.ceiling = ceiling(trainer.boxes.sizes, self.anchors, trainer.goal.objective)
        return metrics

    def metrics(self, by: int | tuple[int, int]) -> list[v1.Metrics]:
        """Returns those of each class, of each band, or of all the boxes."""
        coverage = self.coverage
        profile = self.trainer.profile
        counts = np.array([coverage.served.sum(by), coverage.assigned.sum(by)])
        shares = (counts / np.maximum(coverage.seen.sum(by), 1e-9)).round(8)
        rows = np.column_stack((means(self.tally.sums.sum(by)), shares.reshape(2, -1).T))
        listed = []
        for mean_iou, fitness, bpr, served, assigned in rows.tolist():
            metrics = v1.Metrics(mean_iou=mean_iou, fitness=fitness, bpr=bpr, matched=served)
            if profile.least_iou:
                metrics.unassigned = 1 - assigned
            elif profile.best_anchor and not self.trainer.spec.match_iou:
                metrics.matched = assigned
                metrics.served = served
            listed.append(metrics)
        return listed

    def baseline(self, title: str, with_ceiling: bool = False) -> v1.Baseline:
        metrics = self.overall(with_ceiling)
        return v1.Baseline(title=title, anchors=_to_messages(self.anchors), metrics=metrics)

    def shares_by_level(self) -> F64:
        """Returns the share of the boxes whose best anchor is on each level."""
        boxes = self.tally.boxes_by_anchor
        return np.bincount(self.trainer.levels, boxes) / float(boxes.sum())

    def levels(self) -> list[v1.Level]:
        trainer = self.trainer
        shares = self.shares_by_level()
        listed = []
        for place, stride in enumerate(trainer.spec.strides):
            on_level = trainer.levels == place
            anchors = _to_messages(self.anchors[on_level])
            level = v1.Level(stride=stride, anchors=anchors, share=round(shares[place], 6))
            if trainer.spec.ratios:
                assert self.unknowns is not None
                areas = trainer.exact_anchors(self.unknowns)[on_level].prod(axis=1)
                level.sizes[:] = np.unique(np.sqrt(areas).round(4))
            listed.append(level)
        return listed


def objective_score(metrics: v1.Metrics, spec: v1.Spec) -> float:
    return metrics.fitness if spec.objective == v1.Spec.RATIO else metrics.mean_iou


def breakdown(current: Scores, fitted: Scores | None) -> v1.Breakdown:
    """Returns the metrics of each class and each band of sizes that has boxes."""

    def groups(names: Iterable[str], by: int) -> list[v1.Group]:
        counts = current.coverage.annotated.sum(by)
        before = current.metrics(by)
        after = fitted.metrics(by) if fitted else [None] * len(before)
        return [
            v1.Group(name=printable(name), boxes=boxes, current=old, fitted=new)
            for name, boxes, old, new in zip(names, counts, before, after, strict=False)
            if boxes
        ]

    classes = groups(current.trainer.boxes.class_names, BY_CLASS)
    return v1.Breakdown(classes=classes, sizes=groups(BANDS, BY_BAND))


def _to_messages(anchors: F64) -> list[v1.Anchor]:
    return [v1.Anchor(width=width, height=height) for width, height in anchors.tolist()]
