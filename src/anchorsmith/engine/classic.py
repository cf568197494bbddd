"""The well-known methods, each as it is defined, on the exact sizes.

Their coarse table holds every distinct size, with its count in the place of a share.
"""

from collections.abc import Callable

import numpy as np

from anchorsmith.arrays import F32, F64, I32, I64
from anchorsmith.engine import climb, pairs
from anchorsmith.engine.compress import Table
from anchorsmith.engine.goal import Search
from anchorsmith.engine.kernel import kernel
from anchorsmith.engine.score import BLOCK, best_scores, table_score

SMALLEST_SHIFT, MOST_ROUNDS = 1e-5, 100
MOST_EUCLIDEAN_ROUNDS = 10_000
EVOLVE_STARTS, GENERATIONS, EVOLVE_SMALLEST_PX = 30, 1000, 2.0


def restart(search: Search, random: np.random.Generator) -> tuple[F32, int]:
    goal, table = search.goal, search.coarse.columns
    if goal.method == "evolve":
        anchors = evolve(table, goal.anchors, climb.fitness(goal.anchor_t), random)
    elif goal.method == "kmeans++":
        seeds = climb.seed(table, climb.IOU, random.random(goal.anchors)).astype(np.float64)
        anchors = iou_kmeans(table, seeds, mean_update(table, table[2]))
    else:
        seeds = random_boxes(table, goal.anchors, random)
        if goal.method == "kmeans-euclidean":
            anchors = euclidean_kmeans(table, seeds)[0]
        elif goal.method == "kmeans-area":
            anchors = iou_kmeans(table, seeds, mean_update(table, table.prod(axis=0)))
        else:
            anchors = iou_kmeans(table, seeds, median_update(table))
    score = table_score(search.coarse, anchors, goal.objective) / table[2].sum(dtype=float)
    return anchors.astype(np.float32), int(score * climb.UNIT)


def conclude(search: Search, finalists: list[F32]) -> list[F64]:
    return [pairs.rounded(finalists[0], search.goal)]


Update = Callable[[I32, int], F64]
"""From each size's cluster and the number of clusters to their centres; NaN for an empty one."""


def mean_update(table: F32, weights: F32) -> Update:
    return lambda owner, clusters: means(table, weights, owner, clusters)


def median_update(table: F32) -> Update:
    orders = np.argsort(table[:2], axis=1, kind="stable")
    return lambda owner, clusters: medians(table, orders, owner, clusters)


def random_boxes(table: F32, count: int, random: np.random.Generator) -> F64:
    """Of distinct sizes, since two centres in one place would leave a cluster empty."""
    odds = table[2].astype(float)
    return table[:2, random.choice(len(odds), count, False, odds / odds.sum())].T.astype(float)


def iou_kmeans(table: F32, centres: F64, update: Update) -> F64:
    for _ in range(MOST_ROUNDS):
        best, owner = best_scores(table, centres, climb.IOU)
        before, centres = centres, _reseeded(update(owner, len(centres)), table, -best)
        if np.abs(centres - before).max() < SMALLEST_SHIFT:
            break
    return centres


def euclidean_kmeans(
    table: F32, centres: F64, power: int = 2, tolerance: float = 0.0
) -> tuple[F64, float]:
    """The centres and their mean distance to that power, once it changes by `tolerance` at most."""
    owner, squares = np.empty(table.shape[1], np.int32), np.empty(table.shape[1], np.float32)
    error, total = np.inf, table[2].sum(dtype=float)
    for _ in range(MOST_EUCLIDEAN_ROUNDS):
        nearest(table, centres.astype(np.float32, order="C"), squares, owner)
        centres = _reseeded(means(table, table[2], owner, len(centres)), table, squares)
        before, error = error, (squares ** (power / 2) * table[2]).sum(dtype=float) / total
        if abs(before - error) <= tolerance:
            break
    return centres, error


def evolve(table: F32, count: int, objective: climb.Objective, random: np.random.Generator) -> F64:
    """The best of several k-means runs on whitened sizes, then mutations that raise fitness."""
    visible = (table[:2] >= EVOLVE_SMALLEST_PX).any(axis=0)
    table = table.compress(visible, axis=1) if visible.sum() >= count else table
    variances = np.cov(table[:2], aweights=table[2], ddof=0).diagonal()
    spread = np.where(variances > 1e-9, np.sqrt(variances), 1)
    whitened = (table / np.append(spread, 1)[:, None]).astype(np.float32)
    starts = (random_boxes(whitened, count, random) for _ in range(EVOLVE_STARTS))
    runs = (euclidean_kmeans(whitened, start, 1, 1e-5) for start in starts)
    return mutate(Table(table), min(runs, key=lambda run: run[1])[0] * spread, objective, random)


def mutate(
    table: Table, anchors: F64, objective: climb.Objective, random: np.random.Generator
) -> F64:
    """Nine sides in ten change in each generation, by normal noise of a random strength to 10%."""
    record = table_score(table, anchors, objective)
    for _ in range(GENERATIONS):
        noise = random.normal(0, 0.1 * random.random(), anchors.shape)
        factors = 1 + noise * (random.random(anchors.shape) < 0.9)
        mutant = np.maximum(anchors * factors.clip(0.3, 3), EVOLVE_SMALLEST_PX)
        if (fitness := table_score(table, mutant, objective)) > record:
            anchors, record = mutant, fitness
    return anchors


def _reseeded(centres: F64, table: F32, distances: F32) -> F64:
    """An empty cluster starts again at the size that is furthest from its centre."""
    if (empty := np.flatnonzero(np.isnan(centres[:, 0]))).size:
        centres[empty] = table[:2, np.argsort(-distances, kind="stable")[: len(empty)]].T
    return centres


@kernel
def nearest(table: F32, centres: F32, squares: F32, owner: I32) -> None:
    """Fill in each size's nearest centre and the squared distance to it."""
    for start in range(0, len(owner), BLOCK):
        span = slice(start, start + BLOCK)
        widths, heights, least, holders = table[0][span], table[1][span], squares[span], owner[span]
        least[:] = np.inf
        for j in range(len(centres)):
            a, b, index = centres[j, 0], centres[j, 1], np.int32(j)
            for i in range(len(widths)):
                square = (widths[i] - a) * (widths[i] - a) + (heights[i] - b) * (heights[i] - b)
                before, holder = least[i], holders[i]
                holders[i] = index if square < before else holder
                least[i] = min(square, before)


@kernel
def means(table: F32, weights: F32, owner: I32, clusters: int) -> F64:
    sums, totals = np.zeros((clusters, 2)), np.zeros((clusters, 1))
    for i in range(len(owner)):
        j, weight = np.uint32(owner[i]), np.float64(weights[i])
        sums[j, 0] += weight * table[0, i]
        sums[j, 1] += weight * table[1, i]
        totals[j, 0] += weight
    return sums / totals


@kernel
def medians(table: F32, orders: I64, owner: I32, clusters: int) -> F64:
    """`orders` sorts the widths, and the heights. Between two middle values lies their mean."""
    halves = np.zeros(clusters)
    for i in range(len(owner)):
        halves[owner[i]] += table[2, i] / 2
    centres = np.full((clusters, 2), np.nan)
    for side in range(2):
        passed = np.zeros(clusters)
        for i in orders[side]:
            j, value = owner[i], table[side, i]
            if passed[j] < halves[j]:
                centres[j, side] = value
            elif passed[j] == halves[j]:
                centres[j, side] = (centres[j, side] + value) / 2
            passed[j] += table[2, i]
    return centres
