"""A trainer for a real detector, which augments the boxes and has its own rule for positives.

Recall is then of the training boxes, and not of the annotated ones. If the anchors in use are of
the kind and the number asked for, the search repairs them. Otherwise, or with `--refit`, it fits
every anchor.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64, Mask
from anchorsmith.augmentation import Augmentation
from anchorsmith.dataset import choice
from anchorsmith.dataset.resize import tile_px
from anchorsmith.engine import advice, gains
from anchorsmith.engine.augment import TrainingBoxes, training_boxes
from anchorsmith.engine.compress import whole_weights
from anchorsmith.engine.gains import BY_CLASS, Coverage
from anchorsmith.engine.goal import Brief, Search
from anchorsmith.engine.matching import Matcher
from anchorsmith.engine.pattern import Formula, Valuation, anchors_of
from anchorsmith.engine.score import BANDS, IOU, best_scores
from anchorsmith.engine.search import prepare
from anchorsmith.errors import InputError, Reason, printable
from anchorsmith.spec.resolve import has_stock
from anchorsmith.tasks.formula import formula_of, longest_sides, ordinary_unknowns, unknowns_of
from anchorsmith.tasks.scores import Scores
from anchorsmith.tasks.trainer import Trainer, to_array

NEW_COORDS_GROWTH = 4.0
"""With Darknet's `new_coords`, a prediction is at most this many times its anchor."""


class DetectorTrainer(Trainer):
    subject = "the training boxes"

    @cached_property
    def training_boxes(self) -> TrainingBoxes:
        boxes = self.boxes
        assert boxes.frames is not None
        seen = training_boxes(boxes.sizes, boxes.frames, boxes.classes, self._augmentation())
        if not seen.groups.size:
            causes = " ".join(self.notes_on_dropped()) or "They are too thin for it."
            message = f"{self.spec.detector} would train on none of the boxes. {causes}"
            raise InputError(Reason.NO_BOXES, message)
        return seen

    @cached_property
    def formula(self) -> Formula:
        return formula_of(self)

    @cached_property
    def current(self) -> Scores:
        spec = self.spec
        profile = self.profile
        anchors = self.listed_anchors()
        if profile.form:
            # The detector cuts and rounds what it makes from scales and ratios.
            anchors = np.minimum(anchors, longest_sides(self))
            anchors = (np.rint(anchors / profile.grain) * profile.grain).round(2)
        strides = spec.strides if spec.current or has_stock(spec) else profile.strides
        return Scores(self, anchors, listed_strides=strides)

    @cached_property
    def start(self) -> F64 | None:
        """The unknowns of the anchors in use, if those are of the kind and the number asked for."""
        anchors = self.listed_anchors()
        if self.spec.unmasked:
            anchors = np.unique(np.vstack((anchors, to_array(self.spec.unmasked))), axis=0)
            anchors = anchors[np.argsort(anchors.prod(axis=1), kind="stable")]
        return unknowns_of(anchors, self.formula)

    def searches(self, name: str) -> dict[str, Search]:
        spec = self.spec
        goal = self.goal
        current = self.current.coverage
        start = self.start
        is_repair = start is not None and not spec.refit
        # Even anchors that served every box might not be worth a change.
        if is_repair and not gains.is_worthwhile(current, replace(current, served=current.seen)):
            return {}

        matcher = self._matcher(spec.strides, spec.anchors)
        weights = self._weights(is_repair)
        is_classic = spec.method != v1.Spec.CLIMB
        if not is_classic and (is_repair or matcher.on_grid or spec.ratios):
            coarse, fine = advice.tables(matcher, weights, current)
            search = Search(goal, coarse, fine)
        else:
            search = prepare(self.training_boxes.sizes, whole_weights(weights), goal)
        if is_classic:
            return {name: search}

        reach_weight = 0.95 if is_repair else 0.8
        if matcher.best_anchor:
            # Every box gets an anchor anyway, so a close fit counts for as much as reach.
            reach_weight = 0.5
        valuation = Valuation(
            formula=self.formula,
            levels=matcher.levels,
            on_grid=matcher.on_grid,
            threshold=matcher.threshold,
            fit_is_reach=goal.objective.by_ratio != matcher.on_grid,
            reach_weight=reach_weight,
        )
        if start is None:
            start = ordinary_unknowns(self)
        return {name: replace(search, brief=Brief(matcher, valuation, start, current, is_repair))}

    def fitted(self, unknowns: F64 | None) -> Scores:
        """If there was no search, the anchors in use are handed out."""
        if unknowns is None:
            unknowns = self.start
        assert unknowns is not None
        return Scores(self, anchors_of(unknowns, self.formula), unknowns)

    def coverage(self, scores: Scores) -> Coverage:
        spec = self.spec
        anchors = scores.anchors
        # New anchors are written with a mask for each, so only listed ones can be in none.
        if not scores.listed_strides:
            return self._matcher(spec.strides, len(anchors)).coverage(anchors)
        unmasked = to_array(spec.unmasked)
        is_six = len(anchors) == len(np.unique(anchors, axis=0)) == 6
        if self.profile.skips_first_of_six and is_six and not spec.unmasked:
            unmasked, anchors = np.split(anchors, [1])
        return self._matcher(scores.listed_strides, len(anchors)).coverage(anchors, unmasked)

    def training_metrics(self, anchors: F64) -> v1.Metrics:
        seen = self.training_boxes
        ious, _ = best_scores(seen.sizes, anchors, IOU)
        return v1.Metrics(
            training_iou=round(float(np.average(ious, weights=seen.weights)), 6),
            dropped=round(self._is_dropped.mean(), 8),
        )

    def notes_on_dropped(self) -> list[str]:
        """No anchor can help a box that the detector drops for its size. This says so, if they are
        as many as would be worth a change of anchors."""
        boxes = self.boxes
        spec = self.spec
        is_dropped = self._is_dropped
        subject = "these"
        concerned: Any = slice(None)
        if is_dropped.mean() < gains.OVERALL_GAIN:
            counts = np.bincount(boxes.classes[is_dropped], minlength=len(boxes.class_names))
            counts[counts < gains.FEWEST_BOXES] = 0
            if not counts.any():
                return []
            shares = counts / np.bincount(boxes.classes, minlength=len(counts)).clip(1)
            worst = shares.argmax()
            if shares[worst] < gains.CLASS_GAIN:
                return []
            subject = f"the class {printable(boxes.class_names[worst])}"
            concerned = boxes.classes == worst
        smallest = self.profile.augmentation.smallest_px
        note = (
            f"{spec.detector} drops boxes with a side of {smallest:g} px or less: "
            f"{is_dropped[concerned].mean():.1%} of {subject}."
        )
        if spec.HasField("size"):
            short_sides = boxes.sizes.min(axis=0)[concerned]
            factor = smallest / float(np.quantile(short_sides, 0.01, method="lower"))
            sides = [math.floor(side * factor / 32 + 1) * 32 for side in self.input_px]
            size = "x".join(map(str, dict.fromkeys(sides)))
            note += f" --size {size}, or tiles at that scale, would keep 99% of them."
        return [note]

    @cached_property
    def _is_dropped(self) -> Mask:
        return np.asarray(self.boxes.sizes.min(axis=0) <= self.profile.augmentation.smallest_px)

    def _augmentation(self) -> Augmentation:
        """The profile's, as the spec changes it."""
        spec = self.spec
        usual = self.profile.augmentation
        given: dict[str, Any] = {
            name: value for name, value in spec.hyperparameters.items() if hasattr(usual, name)
        }
        spread = spec.scale_jitter or given.get("scale")
        if spread is not None:
            given["scale"] = (1 - spread, 1 + spread + self.profile.scale_surplus)
        how = replace(usual, **given)
        if spec.HasField("augment") and not spec.augment:
            how = Augmentation(smallest_px=usual.smallest_px, most_aspect=usual.most_aspect)
        window = (0, 0) if spec.resize == v1.Spec.SHORT_SIDE else self.input_px
        return replace(how, window=window, tile=tile_px(spec))

    def _matcher(self, strides: Sequence[int], anchors: int) -> Matcher:
        """For a model with that many anchors on those strides."""
        spec = self.spec
        profile = self.profile
        on_grid = bool(spec.match_iou)
        cell_sizes = np.outer(strides, [1.0, 1.0])
        if profile.cells_fill_input:
            cell_sizes = self.input_px / np.ceil(self.input_px / cell_sizes)
        return Matcher(
            boxes=self.training_boxes,
            on_grid=on_grid,
            threshold=spec.match_iou or 1 / spec.anchor_t,
            levels=self.levels_of(anchors, len(strides)),
            strides=cell_sizes,
            mid_cell=profile.mid_cell,
            least_iou=min(profile.least_iou, spec.match_iou),
            best_anchor=profile.best_anchor and not on_grid,
            also_from_iou=spec.hyperparameters.get("iou_thresh", 1.0),
            most_growth=NEW_COORDS_GROWTH * spec.hyperparameters.get("new_coords", 0),
        )

    def _weights(self, is_repair: bool) -> F64:
        """Returns the weight of each training box in the search."""
        seen = self.training_boxes
        weights = seen.weights
        classes = seen.groups // len(BANDS)
        if self.spec.weight:
            counts = weights * (1e6 / weights.sum())
            return weights * choice.weights(seen.sizes, classes, self.spec.weight, counts)
        if not is_repair:
            return weights
        # So that a rare class can be rescued, half of the weight is shared equally among classes.
        boxes = seen.counts.sum(BY_CLASS)
        extra: F64 = boxes.sum() / np.count_nonzero(boxes) / np.maximum(boxes, gains.SIZEABLE)
        return weights * (1 + extra[classes])
