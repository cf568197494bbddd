"""The corners around shapes that are not upright boxes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from anchorsmith.formats.labels import to_numbers


def enclosing(points: Any) -> list[float] | None:
    """The corners around some (x, y) pairs; None if that is not what `points` is."""
    try:
        xs, ys = (to_numbers(values).tolist() for values in zip(*points, strict=True))
    except (TypeError, ValueError):
        return None
    return [math.nan] * 4 if math.isnan(sum(xs + ys)) else [min(xs), min(ys), max(xs), max(ys)]


def turned(corners: Sequence[float], degrees: float, pivot: Sequence[float]) -> list[float] | None:
    """The corners around a box that is turned clockwise about `pivot`."""
    left, top, right, bottom = corners
    if not degrees or right <= left or bottom <= top:
        return list(corners)
    centre, turn = complex(*pivot), np.exp(1j * np.radians(degrees))
    points = [
        (complex(x, y) - centre) * turn + centre for x in (left, right) for y in (top, bottom)
    ]
    return enclosing((point.real, point.imag) for point in points)


def around_ellipse(x: float, y: float, across: float, down: float, degrees: float) -> list[float]:
    """From its centre and radii."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    reach_x, reach_y = np.hypot(across * cos, down * sin), np.hypot(across * sin, down * cos)
    return [x - reach_x, y - reach_y, x + reach_x, y + reach_y]


def around_turned_box(x: Any, y: Any, width: Any, height: Any, degrees: Any) -> list[float] | None:
    """From its centre and size."""
    x, y, width, height, degrees = to_numbers([x, y, width, height, degrees]).tolist()
    return turned((x - width / 2, y - height / 2, x + width / 2, y + height / 2), degrees, (x, y))
