"""The neutral model that every reader produces: boxes as written, not yet judged."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Literal, TypeVar

import numpy as np

from anchorsmith.arrays import F64, U8, Indices, Mask, any_in_row
from anchorsmith.formats.skips import Skip

Key = TypeVar("Key", bound=Hashable)
BoxLayout = Literal["xyxy", "xywh", "cxcywh"]


@dataclass
class Images:
    files: Indices
    """Which file of the batch describes each image."""
    sizes: F64
    """(m, 2) width and height in pixels, as declared. Anything but positive numbers is unknown."""
    names: Sequence[str] = ()
    """Empty where each image is named after its file."""
    splits: Sequence[str] = ()
    """As the file names them, if it does."""

    @classmethod
    def one_a_file(cls, files: int) -> "Images":
        return cls(np.arange(files), np.zeros((files, 2)))


@dataclass
class Labels:
    """One entry a box in each array."""

    images: Images
    image: Indices
    corners: F64
    """(n, 4) in one of `layouts`; NaN for what is not a number."""
    normalized: bool
    """Whether corners are fractions of the image, not pixels."""
    class_names: Sequence[str]
    classes: Indices
    lines: Indices
    skips: U8
    """`Skip.KEPT`, or a reason that only the reader can know."""
    difficult: Mask | None = None
    layouts: tuple[BoxLayout, ...] = ("xyxy",)
    """How `corners` is meant. Several, where the format leaves that open."""

    def of_images(self, wanted: Mask) -> "Labels":
        boxes = wanted[self.image]
        images = self.images
        names = list(compress(images.names, wanted))
        return replace(
            self,
            images=Images(images.files[wanted], images.sizes[wanted], names),
            image=(np.cumsum(wanted) - 1)[self.image[boxes]],
            corners=self.corners[boxes],
            classes=self.classes[boxes],
            lines=self.lines[boxes],
            skips=self.skips[boxes],
            difficult=None if self.difficult is None else self.difficult[boxes],
        )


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


def to_corners(boxes: F64, layout: BoxLayout) -> F64:
    """In place."""
    for side in range(2 if layout != "xyxy" else 0):
        if layout == "cxcywh":
            boxes[:, side] -= boxes[:, side + 2] / 2
        boxes[:, side + 2] += boxes[:, side]
    return boxes


def are_fractions(values: F64) -> bool:
    """Whether most boxes are normalized, for a format that allows either."""
    pixels, unknown = any_in_row(np.abs(values) > 1.5), any_in_row(np.isnan(values))
    return bool((~pixels & ~unknown).sum() > pixels.sum())


def skips_where(count: int, cases: Iterable[tuple[Skip, Mask]]) -> U8:
    """Each box's first reason among `cases`."""
    skips = np.zeros(count, np.uint8)
    for reason, where in cases:
        if where.any():
            skips[where & (skips == Skip.KEPT)] = reason
    return skips
