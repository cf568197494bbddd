"""The score against the number of anchors, the input size or the method."""

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64
from anchorsmith.engine.compress import Table
from anchorsmith.engine.goal import Search
from anchorsmith.spec.resolve import swept_fits
from anchorsmith.tasks.base import Inputs, Searches, Solutions
from anchorsmith.tasks.fitting import fitted, goal_of, search_for
from anchorsmith.tasks.scoring import Scorer, objective_score

FLAT = 0.005
"""A curve that rises by less has no knee."""
NEARLY_ALL = 0.98


def searches(inputs: Inputs) -> Searches:
    """A classic method's table has every size, so each is made only when its turn comes."""
    listed, empty = {}, Table(np.zeros((3, 0), np.float32))
    for value, spec in zip(inputs.spec.values, swept_fits(inputs.spec), strict=True):
        if spec.method != v1.Spec.CLIMB:
            listed[value] = Search(goal_of(spec), empty, empty)
        elif whole := search_for(Scorer(inputs.boxes_for(spec), spec)):
            listed[value] = whole
    return listed


def search(inputs: Inputs, name: str) -> Search | None:
    spec = swept_fits(inputs.spec)[list(inputs.spec.values).index(name)]
    return search_for(Scorer(inputs.boxes_for(spec), spec))


def outcome(inputs: Inputs, solutions: Solutions) -> v1.Sweep:
    spec, fits = inputs.spec, swept_fits(inputs.spec)
    sweep = v1.Sweep(spec=spec, dataset=inputs.boxes_for(fits[0]).dataset)
    for value, each in zip(spec.values, fits, strict=True):
        scorer = Scorer(inputs.boxes_for(each), each)
        ours = fitted(scorer, solutions.get(value))
        point = sweep.points.add(value=value, levels=ours.levels(), metrics=ours.metrics())
        is_alike = spec.over != v1.Spec.SIZE and len(sweep.points) > 1
        point.current.CopyFrom(sweep.points[0].current if is_alike else scorer.current.overall())
        point.trained = round(ours.scores.coverage.overall * (1 - point.metrics.dropped), 6)

    points = list(sweep.points)
    if spec.over == v1.Spec.SIZE and spec.detector:
        areas = [each.size.width * each.size.height for each in fits]
        enough = [points[n] for n in np.argsort(areas) if points[n].trained >= NEARLY_ALL]
        for point in enough[:1]:
            point.knee = True
    elif spec.over == v1.Spec.ANCHORS:
        counts = np.array([each.anchors for each in fits])
        if (bend := knee(counts, np.array([_searched(p, spec) for p in points]))) is not None:
            points[bend].knee = True
    return sweep


def _searched(point: v1.Sweep.Point, spec: v1.Spec) -> float:
    """What the search for that point was after."""
    if spec.ratios:
        return point.trained
    return point.metrics.training_iou or objective_score(point.metrics, spec)


def relabel(sweep: v1.Sweep, inputs: Inputs) -> None:
    sweep.spec.CopyFrom(inputs.spec)
    sweep.dataset.CopyFrom(inputs.boxes_for(swept_fits(inputs.spec)[0]).dataset)


def knee(places: F64, scores: F64) -> int | None:
    """The point that stands highest above the straight line between the curve's ends."""
    ends = [places.argmin(), places.argmax()]
    heights = scores - np.interp(places, places[ends], scores[ends])
    rises = scores[ends[1]] - scores[ends[0]] > FLAT
    return int(heights.argmax()) if rises and heights.max() > FLAT / 5 else None
