"""The well-known methods, each as it is defined, on the exact sizes.

- `kmeans-euclidean` is Lloyd's algorithm on widths and heights.
- `kmeans-median`, `kmeans-area` and `kmeans++` give each box to the centre with the best IoU. A
  centre then moves to the median of its boxes, to their mean weighted by area, or to their mean.
- `evolve` is YOLOv5's: k-means on whitened sizes, then random mutations that raise fitness.

Here the coarse table holds every distinct size, and its weights are counts.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from anchorsmith.arrays import F32, F64, I32, I64
from anchorsmith.engine import climb, pairs
from anchorsmith.engine.goal import Search
from anchorsmith.engine.kernel import HEIGHT, UNIT, WEIGHT, WIDTH, kernel
from anchorsmith.engine.score import IOU, Objective, best_scores, fitness, table_score

SMALLEST_SHIFT_PX = 1e-5
MOST_ROUNDS = 100
MOST_EUCLIDEAN_ROUNDS = 10_000
EVOLVE_STARTS = 30
EVOLVE_GENERATIONS = 1000
EVOLVE_SMALLEST_PX = 2.0


def restart(search: Search, random: np.random.Generator) -> tuple[F32, int]:
    goal = search.goal
    table = search.coarse
    counts = table[WEIGHT]
    if goal.method == "evolve":
        anchors = evolve(table, goal.anchors, fitness(goal.anchor_t), random)
    elif goal.method == "kmeans++":
        seeds = climb.seed(table, IOU, random.random(goal.anchors)).astype(float)
        anchors = iou_kmeans(table, seeds, partial(cluster_means, counts))
    else:
        seeds = _random_sizes(table, goal.anchors, random)
        if goal.method == "kmeans-euclidean":
            anchors, _ = euclidean_kmeans(table, seeds)
        elif goal.method == "kmeans-area":
            anchors = iou_kmeans(table, seeds, partial(cluster_means, table.prod(axis=0)))
        else:
            orders = np.argsort(table[:WEIGHT], kind="stable")
            anchors = iou_kmeans(table, seeds, partial(cluster_medians, orders))
    score = table_score(table, anchors, goal.objective) / counts.sum(dtype=float)
    return anchors.astype(np.float32), int(score * UNIT)


def pick(search: Search, finalists: list[F32]) -> F64:
    return pairs.rounded(finalists[0], search.goal)


def iou_kmeans(table: F32, centres: F64, centres_of: Callable[[F32, I32, int], F64]) -> F64:
    """`centres_of` takes the table, each size's cluster and the number of clusters."""
    for _ in range(MOST_ROUNDS):
        before = centres
        ious, owners = best_scores(table, centres, IOU)
        centres = _reseeded(centres_of(table, owners, len(centres)), table, -ious)
        if np.abs(centres - before).max() < SMALLEST_SHIFT_PX:
            break
    return centres


def euclidean_kmeans(
    table: F32, centres: F64, power: int = 2, tolerance: float = 0.0
) -> tuple[F64, float]:
    """Returns the centres and their error, which is the mean distance to that `power`.

    It stops when a round changes the error by no more than `tolerance`.
    """
    counts = table[WEIGHT]
    total = counts.sum(dtype=float)
    error = np.inf
    for _ in range(MOST_EUCLIDEAN_ROUNDS):
        before = error
        squares, owners = _nearest(table, centres.astype(np.float32, order="C"))
        centres = _reseeded(cluster_means(counts, table, owners, len(centres)), table, squares)
        error = (squares ** (power / 2) * counts).sum(dtype=float) / total
        if abs(before - error) <= tolerance:
            break
    return centres, error


def evolve(table: F32, count: int, objective: Objective, random: np.random.Generator) -> F64:
    is_visible = (table[:WEIGHT] >= EVOLVE_SMALLEST_PX).any(axis=0)
    if is_visible.sum() >= count:
        table = table.compress(is_visible, axis=1)
    variances = np.cov(table[:WEIGHT], aweights=table[WEIGHT], ddof=0).diagonal()
    spread = np.where(variances > 1e-9, np.sqrt(variances), 1)
    whitened = table.copy()
    whitened[:WEIGHT] /= spread[:, None]

    # These settings are those of SciPy's `kmeans`, which YOLOv5 calls.
    runs = (
        euclidean_kmeans(whitened, _random_sizes(whitened, count, random), power=1, tolerance=1e-5)
        for _ in range(EVOLVE_STARTS)
    )
    centres, _ = min(runs, key=lambda centres_and_error: centres_and_error[1])
    anchors = centres * spread

    record = table_score(table, anchors, objective)
    for _ in range(EVOLVE_GENERATIONS):
        # Nine sides in ten change, by normal noise of a random strength of up to 10%.
        noise = random.normal(0, 0.1 * random.random(), anchors.shape)
        factors = 1 + noise * (random.random(anchors.shape) < 0.9)
        mutant = np.maximum(anchors * factors.clip(0.3, 3), EVOLVE_SMALLEST_PX)
        score = table_score(table, mutant, objective)
        if score > record:
            anchors = mutant
            record = score
    return anchors


def _random_sizes(table: F32, count: int, random: np.random.Generator) -> F64:
    """Returns (count, 2) distinct sizes, since two centres in one place leave a cluster empty."""
    odds = table[WEIGHT].astype(float)
    cells = random.choice(len(odds), count, replace=False, p=odds / odds.sum())
    return table[:WEIGHT, cells].T.astype(float)


def _reseeded(centres: F64, table: F32, distances: F32) -> F64:
    """An empty cluster, whose centre is NaN, starts again at the size that is fitted worst."""
    is_empty = np.isnan(centres[:, WIDTH])
    if is_empty.any():
        furthest = np.argsort(-distances, kind="stable")[: is_empty.sum()]
        centres[is_empty] = table[:WEIGHT, furthest].T
    return centres


@kernel
def _nearest(table: F32, centres: F32) -> tuple[F32, I32]:
    """Returns each size's squared distance to its nearest centre, and which centre that is."""
    squares = np.full(table.shape[1], np.inf, np.float32)
    owners = np.empty(len(squares), np.int32)
    for centre, (centre_w, centre_h) in enumerate(centres):
        for i in range(len(squares)):
            across = table[WIDTH, i] - centre_w
            down = table[HEIGHT, i] - centre_h
            square = across * across + down * down
            least = squares[i]
            owner = owners[i]
            owners[i] = np.int32(centre) if square < least else owner
            squares[i] = min(square, least)
    return squares, owners


@kernel
def cluster_means(weights: F32, table: F32, owners: I32, clusters: int) -> F64:
    """Returns (clusters, 2), with NaN for an empty cluster."""
    sums = np.zeros((clusters, 2))
    totals = np.zeros((clusters, 1))
    for i in range(len(owners)):
        owner = np.uint32(owners[i])
        weight = np.float64(weights[i])
        sums[owner, WIDTH] += weight * table[WIDTH, i]
        sums[owner, HEIGHT] += weight * table[HEIGHT, i]
        totals[owner, 0] += weight
    return sums / totals


@kernel
def cluster_medians(orders: I64, table: F32, owners: I32, clusters: int) -> F64:
    """Returns (clusters, 2), with NaN for an empty cluster.

    The rows of `orders` sort the widths and the heights. Walking up a side, each cluster takes the
    value at which half of its boxes are passed, or the mean of the two on either side of that.
    """
    halves = np.zeros(clusters)
    for i, owner in enumerate(owners):
        halves[owner] += table[WEIGHT, i] / 2
    centres = np.full((clusters, 2), np.nan)
    for side, order in enumerate(orders):
        to_go = halves.copy()
        for i in order:
            owner = owners[i]
            if to_go[owner] > 0:
                centres[owner, side] = table[side, i]
            elif to_go[owner] == 0:
                centres[owner, side] = (centres[owner, side] + table[side, i]) / 2
            to_go[owner] -= table[WEIGHT, i]
    return centres
