"""The stages of a fit after reading, as plain functions that `fit` and the workers share.

list -> read shards (parallel) -> compress -> restarts (parallel) -> pick, polish, score
"""

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F64
from anchorsmith.dataset import choice
from anchorsmith.dataset.sample import Sample, from_array
from anchorsmith.detectors.yolov5 import STOCK
from anchorsmith.engine.compress import GRID_FROM_BOXES
from anchorsmith.engine.score import score
from anchorsmith.engine.search import (
    ALGORITHM_REVISION,
    Candidate,
    Search,
    pick,
    prepare,
    run_restarts,
)
from anchorsmith.result import FORMAT_VERSION
from anchorsmith.spec import resolve

FEWEST_RESTARTS_A_UNIT, MOST_RESTARTS_A_UNIT = 4, 40


def compress(sample: Sample, spec: v1.Spec) -> Search:
    match = 1 / spec.anchor_t if spec.objective == v1.Spec.RATIO else 0.0
    weights = choice.weights(sample.sizes, sample.classes, spec.weight)
    return prepare(sample.sizes, weights, spec.anchors, match, spec.seed)


def restart_ranges(spec: v1.Spec) -> list[range]:
    """A restart takes about as long as handing out a task, so a unit of work holds several."""
    size = min(max(spec.restarts // 32, FEWEST_RESTARTS_A_UNIT), MOST_RESTARTS_A_UNIT)
    return [range(spec.restarts)[start : start + size] for start in range(0, spec.restarts, size)]


def finish(
    sample: Sample, search: Search, candidates: list[Candidate], spec: v1.Spec
) -> v1.AnchorSet:
    anchors = pick(search, candidates)
    metrics, shares = score(sample.sizes, anchors, spec.anchor_t)
    stock = np.array(STOCK, np.float64)
    by_level = zip(
        spec.strides, np.split(anchors, spec.levels), np.split(shares, spec.levels), strict=True
    )
    return v1.AnchorSet(
        levels=[
            v1.Level(stride=stride, anchors=_messages(members), share=round(share.sum(), 6))
            for stride, members, share in by_level
        ],
        metrics=metrics,
        baseline=v1.Baseline(
            title="YOLOv5 stock",
            anchors=_messages(stock),
            metrics=score(sample.sizes, stock, spec.anchor_t)[0],
        ),
        dataset=sample.dataset,
        spec=spec,
        unit="image_px" if spec.resize == v1.Spec.NONE else "input_px",
        level_order="finest_first",
        algorithm_revision=ALGORITHM_REVISION,
        format_version=FORMAT_VERSION,
    )


def warm_up() -> None:
    """Load every kernel, compiling those that are not cached yet."""
    spec = resolve(v1.Spec())
    sample = from_array(np.random.default_rng(0).uniform(1, 640, (GRID_FROM_BOXES + 1, 2)), spec)
    search = compress(sample, spec)
    finish(sample, search, run_restarts(search, range(1)), spec)


def _messages(anchors: F64) -> list[v1.Anchor]:
    return [v1.Anchor(width=width, height=height) for width, height in anchors.tolist()]
