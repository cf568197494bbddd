"""The score against the number of anchors, the input size or the method: one fit for each value."""

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64
from anchorsmith.engine.goal import Search
from anchorsmith.spec.resolve import swept_fits
from anchorsmith.tasks.base import Inputs, Postponed, Searches, Solutions
from anchorsmith.tasks.scores import objective_score

FLAT = 0.005
"""A curve that rises by less has no knee."""
NEARLY_ALL = 0.98


def searches(inputs: Inputs, solutions: Solutions) -> Searches:
    if solutions:
        return {}
    listed: dict[str, Search | Postponed] = {}
    for value, fit in zip(inputs.spec.values, swept_fits(inputs.spec), strict=True):
        if fit.method == v1.Spec.CLIMB:
            listed |= inputs.trainer_for(fit).searches(value)
        else:
            # A classic method's table has every size, and a sweep may have 64 of them.
            listed[value] = Postponed(fit.restarts, fit.SerializeToString())
    return listed


def outcome(inputs: Inputs, solutions: Solutions) -> v1.Sweep:
    spec = inputs.spec
    fits = swept_fits(spec)
    points: list[v1.Sweep.Point] = []
    for value, fit in zip(spec.values, fits, strict=True):
        trainer = inputs.trainer_for(fit)
        fitted = trainer.fitted(solutions.get(value))
        metrics = fitted.overall(spec.ceiling)
        # Only another input size changes what the anchors in use score.
        if not points or spec.over == v1.Spec.SIZE:
            current = trainer.current.overall()
        point = v1.Sweep.Point(
            value=value, levels=fitted.levels(), metrics=metrics, current=current
        )
        point.trained = round(fitted.coverage.recall * (1 - metrics.dropped), 6)
        points.append(point)

    if spec.over == v1.Spec.SIZE and spec.detector:
        # Here the knee is the smallest input at which nearly all boxes are trained on.
        for place in np.argsort([fit.size.width * fit.size.height for fit in fits]):
            if points[place].trained >= NEARLY_ALL:
                points[place].knee = True
                break
    elif spec.over == v1.Spec.ANCHORS:
        counts = np.array([fit.anchors for fit in fits])
        bend = _knee(counts, np.array([_score_searched_for(point, spec) for point in points]))
        if bend is not None:
            points[bend].knee = True
    sweep = v1.Sweep(points=points)
    relabel(sweep, inputs)
    return sweep


def relabel(sweep: v1.Sweep, inputs: Inputs) -> None:
    sweep.spec.CopyFrom(inputs.spec)
    sweep.dataset.CopyFrom(inputs.trainer_for(swept_fits(inputs.spec)[0]).boxes.dataset)


def _score_searched_for(point: v1.Sweep.Point, spec: v1.Spec) -> float:
    if spec.ratios:
        return point.trained
    return point.metrics.training_iou or objective_score(point.metrics, spec)


def _knee(counts: F64, scores: F64) -> int | None:
    """Returns the point that stands highest above the straight line between the curve's ends."""
    ends = [counts.argmin(), counts.argmax()]
    first, last = scores[ends]
    heights = scores - np.interp(counts, counts[ends], scores[ends])
    if last - first > FLAT and heights.max() > FLAT / 5:
        return int(heights.argmax())
    return None
