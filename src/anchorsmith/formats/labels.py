"""The neutral model that every reader produces: boxes as written, not yet judged."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from anchorsmith.arrays import F64, U8, Indices, Mask
from anchorsmith.skips import Skip

Key = TypeVar("Key", bound=Hashable)


@dataclass
class Images:
    files: Indices
    """Which file of the batch describes each image."""
    sizes: F64
    """(m, 2) width and height in pixels, as declared. Anything but positive numbers is unknown."""
    names: Sequence[str] = ()
    """Empty where each image is named after its file."""

    @classmethod
    def one_a_file(cls, files: int) -> "Images":
        return cls(np.arange(files), np.zeros((files, 2)))


@dataclass
class Labels:
    """One entry a box in each array."""

    images: Images
    image: Indices
    corners: F64
    """(n, 4) left, top, right, bottom; NaN for what is not a number."""
    normalized: bool
    """Whether corners are fractions of the image, not pixels."""
    class_names: Sequence[str]
    classes: Indices
    lines: Indices
    skips: U8
    """`Skip.KEPT`, or a reason that only the reader can know."""
    difficult: Mask | None = None


def to_numbers(values: Sequence[Any]) -> F64:
    """NaN for each value that is not a number."""
    try:
        return np.fromiter(map(float, values), np.float64, len(values))
    except (TypeError, ValueError, OverflowError):
        return np.fromiter(map(_number, values), np.float64, len(values))


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def encode(values: Sequence[Key]) -> tuple[list[Key], Indices]:
    """The distinct values, and each value's place among them."""
    places = {value: place for place, value in enumerate(dict.fromkeys(values))}
    return list(places), np.fromiter(map(places.__getitem__, values), np.int32, len(values))


def from_corner_and_size(boxes: F64) -> F64:
    """Turn rows of left, top, width, height into corners, in place."""
    boxes[:, 2] += boxes[:, 0]
    boxes[:, 3] += boxes[:, 1]
    return boxes


def from_centre_and_size(boxes: F64) -> F64:
    boxes[:, 0] -= boxes[:, 2] / 2
    boxes[:, 1] -= boxes[:, 3] / 2
    return from_corner_and_size(boxes)


def skips_where(count: int, cases: Iterable[tuple[Skip, Mask]]) -> U8:
    """Each box's first reason among `cases`."""
    skips = np.zeros(count, np.uint8)
    for reason, where in cases:
        if where.any():
            skips[where & (skips == Skip.KEPT)] = reason
    return skips
