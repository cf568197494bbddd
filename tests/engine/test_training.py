"""The kernels for trainers, against plain NumPy."""

import numpy as np
import pytest

from anchorsmith.augmentation import Augmentation
from anchorsmith.engine.augment import training_boxes
from anchorsmith.engine.matching import Matcher
from anchorsmith.engine.score import fitness
from support import plain

SIZES = plain.random_sizes(5000).clip(1, 470)


def seen(sizes, frame=(640, 480), classes=None, **augmentation):
    frames = np.tile(np.uint16(frame)[:, None], len(sizes))
    classes = np.zeros(len(sizes), int) if classes is None else classes
    return training_boxes(np.float32(sizes).T.copy(), frames, classes, Augmentation(**augmentation))


def within_reach(boxes, anchors, strides, on_grid):
    levels = np.repeat(np.int32(range(len(strides))), len(anchors) // len(strides))
    matcher = Matcher(boxes, on_grid, 0.5, levels, np.outer(strides, [1.0, 1.0]))
    return matcher.coverage(anchors).by_level


def test_without_augmentation_the_draws_are_the_boxes():
    boxes = seen([[10, 20], [100, 300], [100, 300]], classes=np.array([0, 1, 1]))
    assert np.unique(boxes.sizes.T, axis=0).tolist() == [[10, 20], [100, 300]]
    assert boxes.counts.tolist() == [[1, 0, 0], [0, 0, 2]]
    assert np.bincount(boxes.groups, boxes.weights) == pytest.approx([1, 0, 0, 0, 0, 2])
    halves = boxes.sizes.T / 2
    assert (np.abs(boxes.centres.T - (320, 240)) <= (320, 240) - halves + 1e-3).all()


def test_a_mosaic_agrees_with_one_drawn_at_random():
    random, sizes = np.random.default_rng(0), np.tile(SIZES, (40, 1))
    start = random.random(sizes.shape) * ((640, 480) - sizes)
    start += random.uniform(320, 960, sizes.shape) - random.integers(2, size=sizes.shape) * (
        640,
        480,
    )
    on_canvas, scale = (
        np.clip([start, start + sizes], 0, 1280),
        random.uniform(0.5, 1.5, (len(sizes), 1)),
    )
    corners = (on_canvas - 640) * scale + random.uniform(256, 384, sizes.shape)
    whole, left = corners[1] - corners[0], np.diff(corners.clip(0, 640), axis=0)[0]
    left = left[(left > 2).all(axis=1) & (left.prod(axis=1) > 0.1 * whole.prod(axis=1))]

    boxes = seen(
        SIZES,
        window=(640.0, 640.0),
        mosaic=1.0,
        scale=(0.5, 1.5),
        translate=0.1,
        smallest_px=2.0,
        least_area=0.1,
    )
    weights = boxes.weights
    assert weights.sum() / len(SIZES) == pytest.approx(len(left) / len(sizes), abs=0.005)
    for limit in (8, 20, 50, 150):
        ours = np.average(boxes.sizes < limit, axis=1, weights=weights)
        assert ours == pytest.approx((left < limit).mean(axis=0), abs=0.01)


def test_reach_by_ratio():
    boxes, anchors = seen(SIZES), plain.random_sizes(3, seed=1).astype(float)
    expected = plain.scores(boxes.sizes.T, anchors, fitness(2)).any(axis=1)
    assert np.array_equal(within_reach(boxes, anchors, [8], on_grid=False)[0], expected)


def test_reach_on_the_grid_is_that_of_every_anchor_in_every_cell():
    boxes, anchors = seen(SIZES[:50]), np.array([[30.0, 20], [25, 50], [90, 60], [70, 130]])
    sizes, centres = boxes.sizes[:, ::50].T[:, None], boxes.centres[:, ::50].T[:, None]
    best = np.zeros(len(sizes))
    for anchor, stride in zip(anchors, (16, 16, 64, 64), strict=True):
        cells = np.array(list(np.ndindex(704 // stride, 704 // stride))) * stride
        ends = np.minimum(centres + sizes / 2, cells + anchor / 2)
        overlap = (ends - np.maximum(centres - sizes / 2, cells - anchor / 2)).clip(0).prod(axis=2)
        best = np.maximum(
            best, (overlap / (sizes.prod(axis=2) + anchor.prod() - overlap)).max(axis=1)
        )
    assert 0.1 < (best > 0.5).mean() < 0.9
    assert np.array_equal(
        within_reach(boxes, anchors, [16, 64], on_grid=True).any(axis=0)[::50], best > 0.5
    )
