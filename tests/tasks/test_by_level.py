"""Fits for no detector that are given strides and anchors in use."""

import numpy as np
import pytest

import anchorsmith
from anchorsmith import v1
from anchorsmith.detectors.profiles import YOLOV5
from support import plain

IN_USE = {"current": YOLOV5.stock, "strides": [8, 16, 32]}
SMALL = plain.random_sizes(3000) / 5


def smallest_by_level(result):
    return np.sqrt(result.anchors.prod(axis=1)).reshape(len(result.levels), -1).min(axis=1)


@pytest.mark.parametrize("objective", ["iou", "ratio"])
def test_each_level_keeps_to_sizes_that_its_stride_can_serve(objective):
    free, bound = (
        anchorsmith.fit(SMALL, objective=objective, by_level=on, **IN_USE) for on in (False, None)
    )
    assert (smallest_by_level(free)[1:] < [32, 64]).all()
    assert (smallest_by_level(bound)[1:] >= [32, 64]).all()
    assert bound.message.without_floors == free.metrics
    assert free.metrics.mean_iou > bound.metrics.mean_iou
    assert smallest_by_level(anchorsmith.fit(SMALL, level_floor=3, **IN_USE))[2] >= 96


def test_an_idle_level_keeps_the_stock_anchors():
    result = anchorsmith.fit(SMALL.clip(max=20), **IN_USE)
    assert np.array_equal(result.anchors[3:], YOLOV5.stock[3:])
    assert "keeps the current anchors" in result.message.notes[0]
    assert "stride 4" in result.message.notes[-1]


def test_stock_anchors_never_put_the_levels_out_of_order():
    sizes = [[300, 300]] * 5000 + [[301 + i, 300] for i in range(9)]
    assert (np.diff(smallest_by_level(anchorsmith.fit(sizes, **IN_USE))) > 0).all()


def test_a_plain_fit_has_no_floors_and_no_verdict_until_anchors_are_given():
    result = anchorsmith.fit(SMALL)
    assert (smallest_by_level(result)[2] < 64, result.message.HasField("verdict")) == (True, False)
    mine = anchorsmith.fit(SMALL, current="300,300 400,400", strides=[4, 64])
    assert (smallest_by_level(mine)[1] >= 128, mine.message.verdict.decision) == (
        True,
        v1.Verdict.REPLACE,
    )


def test_scale_jitter_serves_rescaled_boxes_better():
    random = np.random.default_rng(0)
    sizes = random.normal(60, 3, (3000, 2))
    rescaled = sizes * random.uniform(0.5, 1.5, (3000, 1))
    still, jittered = (anchorsmith.fit(sizes, scale_jitter=jitter).anchors for jitter in (0, 0.5))
    assert plain.objective(rescaled, jittered) > plain.objective(rescaled, still) + 0.1
