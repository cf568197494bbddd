"""The left, top, right and bottom around shapes that are not upright boxes.

Each function takes its numbers as the file has them, and gives NaN if one is no number.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from anchorsmith.formats.labels import to_number

Corners = list[float] | None


def around_points(points: Any) -> Corners:
    """Returns None if `points` is not a list of (x, y) pairs."""
    try:
        xs, ys = (list(map(to_number, axis)) for axis in zip(*points, strict=True))
    except (TypeError, ValueError):
        return None
    if math.isnan(sum(xs + ys)):
        return [math.nan] * 4
    return [min(xs), min(ys), max(xs), max(ys)]


def around_turned(corners: Sequence[Any], degrees: Any, pivot: complex | None = None) -> Corners:
    """For a box that is turned clockwise about `pivot`, or else about its centre."""
    left, top, right, bottom, degrees = map(to_number, (*corners, degrees))
    if not degrees or right <= left or bottom <= top:
        return [left, top, right, bottom]
    if pivot is None:
        pivot = complex(left + right, top + bottom) / 2
    turn = np.exp(1j * np.radians(degrees))
    points = [(complex(x, y) - pivot) * turn + pivot for x in (left, right) for y in (top, bottom)]
    return around_points((point.real, point.imag) for point in points)


def around_turned_box(*values: Any) -> Corners:
    """From the centre's x and y, the width, the height and the degrees."""
    x, y, width, height, degrees = map(to_number, values)
    corners = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    return around_turned(corners, degrees, complex(x, y))


def around_ellipse(*values: Any) -> Corners:
    """From the centre's x and y, the two radii and the degrees."""
    x, y, across, down, degrees = map(to_number, values)
    cos = np.cos(np.radians(degrees))
    sin = np.sin(np.radians(degrees))
    reach_x = np.hypot(across * cos, down * sin)
    reach_y = np.hypot(across * sin, down * cos)
    return [x - reach_x, y - reach_y, x + reach_x, y + reach_y]


def from_corner_and_size(*values: Any) -> list[float]:
    left, top, width, height = map(to_number, values)
    return [left, top, left + width, top + height]
