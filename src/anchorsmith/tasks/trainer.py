"""A trainer joins one set of boxes to one spec. It asks for a search, and it scores anchors.

This is the plain case, with no detector: the boxes are taken as they were annotated, and the search
fits them as closely as it can. `DetectorTrainer` adds what a real detector does to them.
"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64, I32
from anchorsmith.dataset import choice
from anchorsmith.dataset.boxes import InputBoxes
from anchorsmith.detectors.forms import stock_ssd
from anchorsmith.detectors.profiles import PROFILES, YOLOV5
from anchorsmith.engine.gains import Coverage
from anchorsmith.engine.goal import Goal, Search
from anchorsmith.engine.replacing import levels_rise
from anchorsmith.engine.score import BOXES, IOU, MATCHED, Tally, fitness, tally
from anchorsmith.engine.search import prepare
from anchorsmith.spec.keywords import spelling
from anchorsmith.spec.levels import head_of
from anchorsmith.tasks.scores import Scores

IDLE_SHARE = 0.005
"""A level that is the best for less than this share of the boxes is idle."""
CROWDED_SHARE = 0.5


class Trainer:
    subject = "all boxes"
    """What recall is a share of, in words."""

    def __init__(self, boxes: InputBoxes, spec: v1.Spec) -> None:
        self.boxes = boxes
        self.spec = spec
        self.input_px = (spec.size.width, spec.size.height)
        # With no detector, YOLOv5's stock anchors are the ones to compare with.
        self.profile = PROFILES.get(spec.detector, YOLOV5)
        family = "YOLOv5" if self.profile is YOLOV5 else spec.detector
        self.current_title = "Current" if spec.current else f"{family} stock"
        self._tallies: dict[bytes, Tally] = {}

    @cached_property
    def goal(self) -> Goal:
        spec = self.spec
        # The finest level has no floor.
        floor_in_strides = spec.level_floor if spec.by_level else 0.0
        return Goal(
            anchors=spec.anchors,
            objective=fitness(spec.anchor_t) if spec.objective == v1.Spec.RATIO else IOU,
            anchor_t=spec.anchor_t,
            seed=spec.seed,
            restarts=spec.restarts,
            method=spelling("method", spec.method),
            floors=(0.0, *(floor_in_strides * stride for stride in spec.strides[1:])),
            whole_pixels=bool(spec.detector),
        )

    @cached_property
    def levels(self) -> I32:
        """The level of each new anchor."""
        return self.levels_of(self.spec.anchors, self.spec.levels)

    @cached_property
    def current(self) -> Scores:
        """Of the anchors in use."""
        return Scores(self, self.listed_anchors())

    def listed_anchors(self) -> F64:
        """Returns those that the spec gives, or else the stock ones."""
        form = self.profile.form
        if self.spec.current:
            return to_array(self.spec.current)
        if form and form.ssd_ratios:
            return np.vstack(stock_ssd(form, self.input_px))
        return np.array(self.profile.stock)

    def searches(self, name: str) -> dict[str, Search]:
        """Returns the search for new anchors under that name, or nothing if none is needed."""
        boxes = self.boxes
        weights = choice.weights(boxes.sizes, boxes.classes, self.spec.weight)
        return {name: prepare(boxes.sizes, weights, self.goal, self.spec.scale_jitter)}

    def fitted(self, unknowns: F64 | None) -> Scores:
        """Scores the anchors to hand out, given what the search found."""
        assert unknowns is not None, "with no detector there is always a search"
        scores = Scores(self, unknowns.reshape(-1, 2))
        return self._keep_idle_levels(scores) if self.spec.by_level else scores

    def tally(self, anchors: F64) -> Tally:
        """Kept, because the anchors handed out are often those in use."""
        key = anchors.tobytes()
        if key not in self._tallies:
            boxes = self.boxes
            spec = self.spec
            self._tallies[key] = tally(
                boxes.sizes, boxes.classes, anchors, spec.anchor_t, spec.match_iou
            )
        return self._tallies[key]

    def coverage(self, scores: Scores) -> Coverage:
        """Every box is seen and assigned, and those that are matched are served."""
        sums = scores.tally.sums
        boxes = sums[..., BOXES]
        seen = boxes.astype(float)
        return Coverage(boxes, seen, sums[..., MATCHED].astype(float), seen, np.empty(0, bool))

    def training_metrics(self, anchors: F64) -> v1.Metrics:
        """Returns those that only a detector has."""
        return v1.Metrics()

    def notes_on_dropped(self) -> list[str]:
        return []

    def levels_of(self, anchors: int, levels: int) -> I32:
        """Returns each anchor's level. If they do not share out evenly, the finest has fewer."""
        if self.profile.per_level:
            return np.repeat(np.arange(levels, dtype=np.int32), self.profile.per_level)
        return (np.arange(1, anchors + 1, dtype=np.int32) * levels - 1) // anchors

    def exact_anchors(self, unknowns: F64) -> F64:
        """Returns the anchors that the unknowns give, before any cutting or rounding."""
        form = self.profile.form
        if not form:
            return unknowns.reshape(-1, 2)
        scales, ratios = np.split(unknowns, [-self.spec.ratios])
        return np.vstack(form.anchors(scales.tolist(), ratios.tolist(), head_of(self.spec)))

    def _keep_idle_levels(self, scores: Scores) -> Scores:
        """A level with next to no boxes has nothing to be fitted to, so it keeps what it has."""
        spec = self.spec
        current = self.current.anchors
        notes = []
        for level, stride in enumerate(spec.strides):
            if scores.shares_by_level()[level] >= IDLE_SHARE:
                continue
            note = f"The level of stride {stride} has next to no boxes"
            if len(current) == spec.anchors:
                on_level = self.levels == level
                anchors = scores.anchors.copy()
                anchors[on_level] = np.maximum(np.rint(current[on_level]), 1)
                areas = anchors.prod(axis=1)
                trial = Scores(self, anchors)
                if (
                    len(np.unique(anchors, axis=0)) == len(anchors)
                    and areas[on_level].min() >= self.goal.floors[level] ** 2
                    and levels_rise(anchors, self.levels)
                    and trial.coverage.recall >= scores.coverage.recall
                ):
                    scores = trial
                    whose = "current" if spec.current else self.current_title
                    note += f", so it keeps the {whose} anchors"
            notes.append(f"{note}.")
        if notes and scores.shares_by_level()[0] > CROWDED_SHARE:
            finest = spec.strides[0]
            head = f" or a head of stride {finest // 2}" if finest > 4 else ""
            notes.append(f"Most boxes fall to the finest level. Consider a larger input{head}.")
        scores.notes = notes
        return scores


def to_array(anchors: Iterable[v1.Anchor]) -> F64:
    return np.array([(anchor.width, anchor.height) for anchor in anchors]).reshape(-1, 2)
