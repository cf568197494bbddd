"""Compress any number of boxes into a small table of weighted sizes.

Both scores depend only on differences of log width and log height. The bits of a positive float32,
read as an integer, are a piecewise linear logarithm, so all the work here is on integers and the
table does not depend on the order of the boxes.

A *point* is a row of (width bits, height bits, weight).
"""

import heapq
from dataclasses import dataclass

import numpy as np

from anchorsmith.arrays import F32, F64, I32, I64
from anchorsmith.engine.kernel import kernel

GRID_SIDE = 256
GRID_FROM_BOXES = 50_000
LANES = 64


@dataclass(frozen=True)
class Table:
    """Sizes that stand in for the boxes."""

    columns: F32
    """(3, n): widths, heights, and shares that add up to 1. Padding has a share of 0."""

    @property
    def cells(self) -> int:
        return int(np.count_nonzero(self.columns[2]))


def compress(sizes: F32, weights: I32, cells: list[int]) -> list[Table]:
    """One table for each of the rising numbers of `cells`.

    `sizes` is (2, n) and `weights` holds n positive integers that add up to less than 2**31. A
    table has fewer cells than asked only when it holds every distinct size, to 0.01 px.
    """
    points = merge_on_grid(sizes, weights) if len(weights) > GRID_FROM_BOXES else None
    # Few occupied cells may hide distinct sizes that lie close together.
    if points is None or len(points) < cells[-1]:
        bits = to_bits(sizes)
        points = np.column_stack((bits[0], bits[1], weights))
    return [_table(split(points, count)) for count in cells]


def whole_weights(weights: F64) -> I32:
    """Weights in the same proportions, as `compress` takes them."""
    return np.asarray(np.maximum(weights * (2**30 / weights.sum()), 1), np.int32)


def distinct(sizes: F32, weights: I32) -> Table:
    """Every distinct size exactly, with its summed weight in the place of a share."""
    keys = np.ascontiguousarray(sizes.T).view(np.uint64)[:, 0]
    if weights.min() == weights.max():
        keys, counts = np.unique(keys, return_counts=True)
    else:
        keys, places = np.unique(keys, return_inverse=True)
        counts = np.bincount(places, weights)
    columns = np.vstack((keys.view(np.float32).reshape(-1, 2).T, counts))
    return Table(columns.astype(np.float32, order="C"))


def _table(points: I32) -> Table:
    # Whole vectors only: the scalar remainder of a loop would cost more than the rest of it.
    columns = np.pad(points, ((0, -len(points) % LANES), (0, 0)), mode="edge").T.copy()
    table = columns.view(np.float32)
    table[2] = 0
    table[2, : len(points)] = points[:, 2] / points[:, 2].sum()
    return Table(table)


@kernel
def bits_of(side: float) -> int:
    """Rounded to 0.01 px, the precision of an anchor, and never to zero."""
    return int(np.float32(max(np.rint(side * 100.0), 1.0) / 100.0).view(np.int32))


@kernel
def to_bits(sizes: F32) -> I32:
    bits = np.empty(sizes.shape, np.int32)
    for side in range(2):
        for i in range(sizes.shape[1]):
            bits[side, i] = bits_of(sizes[side, i])
    return bits


@kernel
def merge_on_grid(sizes: F32, weights: I32) -> I32:
    """The mean point of each occupied cell of a grid that spans the sizes. It copies no box."""
    low_w, low_h = bits_of(sizes[0].min()), bits_of(sizes[1].min())
    scale_w = (GRID_SIDE << 32) // (bits_of(sizes[0].max()) - low_w + 1)
    scale_h = (GRID_SIDE << 32) // (bits_of(sizes[1].max()) - low_h + 1)
    sums = np.zeros((GRID_SIDE * GRID_SIDE, 3), np.int64)
    for i in range(len(weights)):
        w, h, weight = bits_of(sizes[0, i]), bits_of(sizes[1, i]), weights[i]
        cell = ((w - low_w) * scale_w >> 32) * GRID_SIDE + ((h - low_h) * scale_h >> 32)
        sums[cell, 0] += w * weight
        sums[cell, 1] += h * weight
        sums[cell, 2] += weight
    return _means(sums)


@kernel
def split(points: I32, cells: int) -> I32:
    """Cut the points into `cells` groups and return each group's mean point.

    The group with the greatest weight times extent is cut next, at its mean and across its longer
    side, so cells are small where boxes are dense. `points` is reordered.
    """
    sums = np.zeros((cells, 3), np.int64)
    error, side = _measure(points, sums[0])
    queue = [(-error, 0, 0, len(points), side)]
    for fresh in range(1, cells):
        error, group, start, end, side = heapq.heappop(queue)
        if error == 0:
            break
        middle = start + _partition(points[start:end], side, sums[group, side] // sums[group, 2])
        for half, first, last in ((group, start, middle), (fresh, middle, end)):
            error, side = _measure(points[first:last], sums[half])
            heapq.heappush(queue, (-error, half, first, last, side))
    return _means(sums)


@kernel
def _measure(points: I32, sums: I64) -> tuple[int, int]:
    """Fill in the group's weighted sums; return its weight times extent, and its longer side."""
    low_w = high_w = points[0, 0]
    low_h = high_h = points[0, 1]
    sum_w = sum_h = total = 0
    for i in range(len(points)):
        w, h, weight = points[i, 0], points[i, 1], points[i, 2]
        low_w, high_w = min(low_w, w), max(high_w, w)
        low_h, high_h = min(low_h, h), max(high_h, h)
        sum_w += w * weight
        sum_h += h * weight
        total += weight
    sums[0], sums[1], sums[2] = sum_w, sum_h, total
    return total * (high_w - low_w + high_h - low_h), int(high_h - low_h > high_w - low_w)


@kernel
def _partition(points: I32, side: int, limit: int) -> int:
    """Move the points at or under `limit` to the front, and count them."""
    front = 0
    for i in range(len(points)):
        # Always swapping is faster than a branch that cannot be predicted.
        under = points[i, side] <= limit
        for column in range(3):
            points[i, column], points[front, column] = points[front, column], points[i, column]
        front += under
    return front


@kernel
def _means(sums: I64) -> I32:
    points = np.empty((len(sums), 3), np.int32)
    count = 0
    for i in range(len(sums)):
        if sums[i, 2]:
            points[count, 0] = sums[i, 0] // sums[i, 2]
            points[count, 1] = sums[i, 1] // sums[i, 2]
            points[count, 2] = sums[i, 2]
            count += 1
    return points[:count]
