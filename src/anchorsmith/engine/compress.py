"""Compresses any number of boxes into a small table of weighted sizes.

All the boxes start in one group. The group with the greatest weight times extent is cut in two, at
its mean and across its longer side, until there are as many groups as cells. So cells are small
where boxes are dense. Many boxes are first merged on a fine grid, which takes one pass over them.

Both scores depend only on differences of log width and log height. The bits of a positive float32,
read as an integer, are a piecewise linear logarithm. So all the sums here are of integers, and the
table does not depend on the order of the boxes. A *point* is a row of three: the bits of a width,
the bits of a height, and a weight.
"""

import heapq

import numpy as np

from anchorsmith.arrays import F32, F64, I32, I64
from anchorsmith.engine.kernel import HEIGHT, WEIGHT, WIDTH, kernel

GRID_SIDE = 256
GRID_FROM_BOXES = 50_000
"""With the grid, 850,000 boxes take 11 ms and not 83 ms."""


def compress(sizes: F32, weights: I32, cell_counts: list[int]) -> list[F32]:
    """Returns a table for each of the rising `cell_counts`.

    `weights` has a positive integer for each size, and they add up to less than 2**31. A table has
    fewer cells than asked only when it holds every distinct size, to 0.01 px.
    """
    points = None
    if len(weights) > GRID_FROM_BOXES:
        points = mean_points(merge_on_grid(sizes, weights))
    # Few occupied squares may hide distinct sizes that lie close together.
    if points is None or len(points) < cell_counts[-1]:
        points = to_points(sizes, weights)
    return [_table(mean_points(split(points, count))) for count in cell_counts]


def whole_weights(weights: F64) -> I32:
    """Returns weights in the same proportions, as `compress` takes them."""
    return np.asarray(np.maximum(weights * (2**30 / weights.sum()), 1), np.int32)


def distinct(sizes: F32, weights: I32) -> F32:
    """Returns a table of every distinct size, exactly. Its weights do not add up to 1."""
    # A width and a height, side by side, sort as one integer.
    keys = np.ascontiguousarray(sizes.T).view(np.uint64).ravel()
    if weights.min() == weights.max():
        # The usual case, in 60% of the time.
        keys, counts = np.unique(keys, return_counts=True)
    else:
        keys, places = np.unique(keys, return_inverse=True)
        counts = np.bincount(places, weights)
    table = np.vstack((keys.view(np.float32).reshape(-1, 2).T, counts))
    return table.astype(np.float32, order="C")


def mean_points(sums: I64) -> I32:
    """From the weighted sums of groups, (n, 3), to the mean point of each that is not empty."""
    rows = sums.compress(sums[:, WEIGHT] > 0, axis=0).T.copy()
    rows[:WEIGHT] //= rows[WEIGHT]
    return rows.T.astype(np.int32, order="C")


def _table(points: I32) -> F32:
    table = points.T.copy().view(np.float32)
    table[WEIGHT] = points[:, WEIGHT] / points[:, WEIGHT].sum()
    return table


@kernel
def bits_of(side: float) -> int:
    """The side is first rounded to 0.01 px, the precision of an anchor, but never to zero."""
    return int(np.float32(max(np.rint(side * 100.0), 1.0) / 100.0).view(np.int32))


@kernel
def to_points(sizes: F32, weights: I32) -> I32:
    points = np.empty((len(weights), 3), np.int32)
    for i, weight in enumerate(weights):
        points[i, WIDTH] = bits_of(sizes[WIDTH, i])
        points[i, HEIGHT] = bits_of(sizes[HEIGHT, i])
        points[i, WEIGHT] = weight
    return points


@kernel
def merge_on_grid(sizes: F32, weights: I32) -> I64:
    """Returns the weighted sums of the points in each square of a grid that spans the sizes."""
    low_w, scale_w = _grid_axis(sizes[WIDTH])
    low_h, scale_h = _grid_axis(sizes[HEIGHT])
    sums = np.zeros((GRID_SIDE * GRID_SIDE, 3), np.int64)
    for i, weight in enumerate(weights):
        w = bits_of(sizes[WIDTH, i])
        h = bits_of(sizes[HEIGHT, i])
        row = (w - low_w) * scale_w >> 32
        column = (h - low_h) * scale_h >> 32
        square = row * GRID_SIDE + column
        sums[square, WIDTH] += w * weight
        sums[square, HEIGHT] += h * weight
        sums[square, WEIGHT] += weight
    return sums


@kernel
def _grid_axis(sides: F32) -> tuple[int, int]:
    """Returns the bits at which the axis starts, and its squares for each bit, times 2**32."""
    low = bits_of(sides.min())
    return low, (GRID_SIDE << 32) // (bits_of(sides.max()) - low + 1)


@kernel
def split(points: I32, groups: int) -> I64:
    """Cuts the points into groups, and returns the weighted sums of each.

    The points are reordered, so that each group is a range of them.
    """
    sums = np.zeros((groups, 3), np.int64)
    error, side = _measure(points, sums[0])
    queue = [(-error, 0, 0, len(points), side)]
    for new_group in range(1, groups):
        error, group, start, end, side = heapq.heappop(queue)
        if error == 0:
            break
        mean = sums[group, side] // sums[group, WEIGHT]
        middle = start + _partition(points[start:end], side, mean)
        for half, first, last in ((group, start, middle), (new_group, middle, end)):
            error, side = _measure(points[first:last], sums[half])
            heapq.heappush(queue, (-error, half, first, last, side))
    return sums


@kernel
def _measure(points: I32, sums: I64) -> tuple[int, int]:
    """Fills in a group's weighted sums. Returns its weight times extent, and its longer side."""
    low_w = high_w = points[0, WIDTH]
    low_h = high_h = points[0, HEIGHT]
    sum_w = sum_h = total = 0
    for w, h, weight in points:
        low_w = min(low_w, w)
        high_w = max(high_w, w)
        low_h = min(low_h, h)
        high_h = max(high_h, h)
        sum_w += w * weight
        sum_h += h * weight
        total += weight
    sums[WIDTH] = sum_w
    sums[HEIGHT] = sum_h
    sums[WEIGHT] = total
    extent_w = high_w - low_w
    extent_h = high_h - low_h
    return total * (extent_w + extent_h), HEIGHT if extent_h > extent_w else WIDTH


@kernel
def _partition(points: I32, side: int, limit: int) -> int:
    """Moves the points whose `side` is at most `limit` to the front, and returns their number."""
    front = 0
    for i in range(len(points)):
        # Always swapping is faster than a branch that cannot be predicted.
        is_under = points[i, side] <= limit
        for column in range(3):
            value = points[i, column]
            points[i, column] = points[front, column]
            points[front, column] = value
        front += is_under
    return front
