import numpy as np
import pytest

from anchorsmith.engine import climb, compress
from anchorsmith.engine.kernel import UNIT
from anchorsmith.engine.score import (
    BOXES,
    IOU,
    MATCHED,
    best_scores,
    fitness,
    means,
    tally,
    weighted_sum,
)
from support import plain

NO_FLOORS = np.zeros(9, np.float32)
both_objectives = pytest.mark.parametrize("objective", [IOU, fitness(4)], ids=["iou", "ratio"])


def table_of(sizes, shares=None):
    shares = np.full(len(sizes), 1 / len(sizes)) if shares is None else shares
    return np.vstack((np.transpose(sizes), shares)).astype(np.float32, order="C")


def points_of(sizes, weights):
    return np.column_stack((sizes.view(np.int32), weights)).astype(np.int32)


@both_objectives
def test_assign(objective):
    sizes, anchors = plain.random_sizes(1001), plain.random_sizes(7, seed=1)
    best, owner = best_scores(sizes.T.copy(), anchors, objective)
    expected = plain.scores(sizes, anchors, objective)
    np.testing.assert_allclose(best, expected.max(axis=1), atol=1e-6)
    assert (owner == expected.argmax(axis=1))[best > 0].all()


def test_metrics_worked_by_hand():
    # Against 10 x 10, the IoUs are 1, 1/2 and 1/4. A ratio of exactly 4 is not a match.
    sizes = np.array([[10, 20, 40], [10, 10, 10]], np.float32)
    scored = tally(sizes, np.array([0, 1, 1]), np.array([[10.0, 10.0]]), 4.0, match_iou=0.6)
    assert means(scored.sums.sum(axis=(0, 1)))[0] == pytest.approx([1.75 / 3, 0.5, 2 / 3])
    assert scored.sums[..., MATCHED].sum() == 1
    assert scored.boxes_by_anchor.tolist() == [3]
    assert scored.sums[..., BOXES].tolist() == [[1, 0, 0], [2, 0, 0]]
    assert np.flatnonzero(scored.iou_histogram).tolist() == [5, 10, 19]


@both_objectives
def test_slopes_are_the_derivatives_of_the_objective(objective):
    sizes, anchors = plain.random_sizes(300), plain.random_sizes(4, seed=1)
    shares = np.random.default_rng(0).dirichlet(np.ones(300))
    table = table_of(sizes, shares)
    scores, owners = best_scores(table, anchors, objective)
    total = weighted_sum(table[2], scores)
    here = plain.objective(sizes, anchors, objective, shares)
    assert total / UNIT == pytest.approx(here, abs=1e-5)
    for j, axis in np.ndindex(4, 2):
        moved = anchors.astype(float)
        moved[j] *= np.exp(
            1e-8 * np.array([[1, 1], [1, -1]] if objective.by_ratio else np.eye(2))[axis]
        )
        derivative = (plain.objective(sizes, moved, objective, shares) - here) / 1e-8
        slopes = climb.slopes(table, scores, owners, j, *anchors[j], objective)
        assert slopes[axis] / UNIT == pytest.approx(derivative, abs=1e-4)


@both_objectives
def test_one_anchor_climbs_as_high_as_a_grid_search(objective):
    sizes = plain.random_sizes(200)
    sides = np.geomspace(20, 150, 120)
    grid = np.stack(np.meshgrid(sides, sides), axis=-1).reshape(-1, 2)
    highest = plain.scores(sizes, grid, objective).mean(axis=0).max()
    anchor = np.array([[25, 120]], np.float32)
    reached = climb.climb(table_of(sizes), anchor, objective, NO_FLOORS, 0.08, 80) / UNIT
    assert reached == pytest.approx(plain.objective(sizes, anchor, objective), abs=1e-5)
    assert reached > highest - 0.003


@both_objectives
def test_seeding_is_k_means_plus_plus(objective):
    sizes, draws = plain.random_sizes(200), np.random.default_rng(0).random(6)
    chosen, distance = [], np.ones(200)
    for draw in draws:
        odds = np.cumsum(distance**2)
        chosen.append(sizes[np.searchsorted(odds, draw * odds[-1])])
        distance = 1 - plain.scores(sizes, chosen, objective).max(axis=1)
    assert np.array_equal(climb.seed(table_of(sizes), objective, draws), chosen)


@both_objectives
def test_swaps_only_help(objective):
    sizes, random = plain.random_sizes(400), np.random.default_rng(0)
    seeds, swaps = random.random(9), random.random((30, 2))
    runs = [
        climb.restart(table_of(sizes), objective, NO_FLOORS, seeds, swaps[:n]) for n in (0, 10, 30)
    ]
    assert runs[0][1] <= runs[1][1] <= runs[2][1] > runs[0][1]
    for anchors, score in runs:
        expected = plain.objective(sizes, anchors, objective)
        assert score / UNIT == pytest.approx(expected, abs=1e-5)


def test_lift_goes_by_rank():
    anchors, pinned = np.array([[4, 16], [2, 2], [100, 100]], np.float32), np.zeros(3, bool)
    climb.lift(anchors, np.array([0, 256, 1024], np.float32), pinned)
    assert (anchors.tolist(), pinned.tolist()) == (
        [[8, 32], [2, 2], [100, 100]],
        [True, False, False],
    )


@both_objectives
def test_an_anchor_slides_along_its_floor(objective):
    sizes = plain.random_sizes(200) * np.float32([2, 0.5])
    ratios = np.geomspace(0.1, 10, 400)
    on_floor = np.column_stack((150 * ratios, 150 / ratios))
    anchor, floor = np.array([[100, 300]], np.float32), np.float32([150**2])
    reached = climb.climb(table_of(sizes), anchor, objective, floor, 0.08, 80) / UNIT
    assert anchor.prod() == pytest.approx(150**2, rel=1e-3)
    assert reached > plain.scores(sizes, on_floor, objective).mean(axis=0).max() - 0.005


def test_to_points():
    sizes = np.append(plain.random_sizes(100), [[1e-6, 0.016]], axis=0).astype(np.float32).T.copy()
    expected = np.maximum(sizes.astype(float).round(2), 0.01).astype(np.float32)
    weights = np.arange(101, dtype=np.int32)
    assert np.array_equal(compress.to_points(sizes, weights), points_of(expected.T.copy(), weights))


def test_merge_on_grid():
    sizes = plain.random_sizes(20_000).astype(float).round(2).astype(np.float32)
    points = points_of(sizes, np.arange(20_000) % 5 + 1)
    bits, weights = points[:, :2].astype(np.int64), points[:, 2]
    low, span = bits.min(axis=0), np.ptp(bits, axis=0) + 1
    cells = (bits - low) * ((compress.GRID_SIDE << 32) // span) >> 32
    _, cell = np.unique(cells, axis=0, return_inverse=True)
    total = np.bincount(cell, weights)
    means = [np.bincount(cell, bits[:, side] * weights) // total for side in range(2)]
    merged = compress.mean_points(compress.merge_on_grid(sizes.T.copy(), weights.copy()))
    assert np.array_equal(merged, np.column_stack((*means, total)))


def test_split():
    points = points_of(plain.random_sizes(500), np.arange(500) % 5 + 1)

    def mean(group):
        return [*(group[:, :2].T @ group[:, 2] // group[:, 2].sum()), group[:, 2].sum()]

    groups = [points.astype(np.int64)]
    while len(groups) < 40:
        groups.sort(key=lambda g: g[:, 2].sum() * np.ptp(g[:, :2], axis=0).sum())
        group = groups.pop()
        side = np.ptp(group[:, :2], axis=0).argmax()
        under = group[:, side] <= mean(group)[side]
        groups += [group[under], group[~under]]
    found = compress.mean_points(compress.split(points, 40))
    assert sorted(found.tolist()) == sorted(map(mean, groups))
