"""The score against the number of anchors, the input size or the method."""

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64

FLAT = 0.005
"""A curve that rises by less has no knee."""


def sweep_of(results: list[v1.AnchorSet], spec: v1.Spec) -> v1.Sweep:
    sweep = v1.Sweep(dataset=results[0].dataset, spec=spec)
    for value, result in zip(spec.values, results, strict=True):
        sweep.points.add(
            value=value,
            levels=result.levels,
            metrics=result.metrics,
            current=result.baseline.metrics,
        )
    if spec.over != v1.Spec.METHOD:
        sizes = [result.spec.size for result in results]
        along = [size.width * size.height for size in sizes] if spec.over == v1.Spec.SIZE else None
        places = np.sqrt(along) if along else np.array([r.spec.anchors for r in results], float)
        scores = np.array([objective(result.metrics, spec) for result in results])
        if (bend := knee(places, scores)) is not None:
            sweep.points[bend].knee = True
    return sweep


def objective(metrics: v1.Metrics, spec: v1.Spec) -> float:
    return metrics.fitness if spec.objective == v1.Spec.RATIO else metrics.mean_iou


def knee(places: F64, scores: F64) -> int | None:
    """The point that stands highest above the straight line between the curve's ends."""
    ends = [places.argmin(), places.argmax()]
    heights = scores - np.interp(places, places[ends], scores[ends])
    rises = scores[ends[1]] - scores[ends[0]] > FLAT
    return int(heights.argmax()) if rises and heights.max() > FLAT / 5 else None
