"""The neutral model that every reader produces: boxes as written, not yet judged."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Literal, TypeVar

import numpy as np

from anchorsmith.arrays import F32, F64, U8, Indices, Mask, any_in_row
from anchorsmith.formats.skips import Skip

Key = TypeVar("Key", bound=Hashable)
Floats = F32 | F64
BoxLayout = Literal["xyxy", "xywh", "cxcywh"]

BOXES_A_PIECE = 32_768


@dataclass
class Images:
    files: Indices
    """Which file of the batch describes each image."""
    sizes: Floats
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
    corners: Floats
    """(n, 4) in one of `layouts`; NaN for what is no number. It may be of a narrow type."""
    normalized: bool
    """Whether corners are fractions of the image, not pixels."""
    class_names: Sequence[str]
    classes: Indices
    lines: Indices
    skips: U8
    """`Skip.KEPT`, or a reason that only the reader can know."""
    difficult: Mask | None = None
    layouts: tuple[BoxLayout, ...] = ()
    """How the file's four numbers are meant; several, where its format leaves that open. Empty
    where the reader has worked out the corners."""
    areas: F64 | None = None
    """As the file gives them, if they could tell its layout."""
    texts: Sequence[bytes] = ()
    """Each file, if a line of it is a row worth quoting."""
    notes: list[str] = field(default_factory=list)

    def of_images(self, wanted: Mask) -> "Labels":
        images, boxes = self.images, wanted[self.image]
        names, splits = (
            list(compress(texts[:], wanted)) for texts in (images.names, images.splits)
        )
        kept = Images(images.files[wanted], images.sizes[wanted], names, splits)
        return self._subset(kept, boxes, (np.cumsum(wanted) - 1)[self.image[boxes]])

    def pieces(self) -> Iterator["Labels"]:
        """Whole images, few enough at a time that working on them takes little memory."""
        images, count = self.images, len(self.images.files)
        step = max(BOXES_A_PIECE * count // max(len(self.image), count, 1), count // 60_000 + 1)
        piece = (self.image // step).astype(np.uint16)
        order = None if (piece[1:] >= piece[:-1]).all() else np.argsort(piece, kind="stable")
        ends = np.cumsum(np.bincount(piece, minlength=count // step + 1)).tolist()
        for first, start, end in zip(range(0, count or 1, step), [0, *ends], ends, strict=False):
            span, boxes = (
                slice(first, first + step),
                slice(start, end) if order is None else order[start:end],
            )
            some = Images(
                images.files[span], images.sizes[span], images.names[span], images.splits[span]
            )
            yield self._subset(some, boxes, self.image[boxes] - first)

    def _subset(self, images: Images, boxes: Any, image: Indices) -> "Labels":
        return replace(
            self,
            images=images,
            image=image,
            corners=self.corners[boxes],
            classes=self.classes[boxes],
            lines=self.lines[boxes],
            skips=self.skips[boxes],
            difficult=None if self.difficult is None else self.difficult[boxes],
            areas=None,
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


def to_corners(written: Floats, layout: BoxLayout) -> F64:
    boxes = written.astype(np.float64)
    for side in range(2 if layout != "xyxy" else 0):
        if layout == "cxcywh":
            boxes[:, side] -= boxes[:, side + 2] / 2
        boxes[:, side + 2] += boxes[:, side]
    return boxes


def are_fractions(values: Floats) -> bool:
    """Whether most boxes are normalized, for a format that allows either."""
    pixels, unknown = any_in_row((values > 1.5) | (values < -1.5)), any_in_row(np.isnan(values))
    return bool((~pixels & ~unknown).sum() > pixels.sum())


def skips_where(count: int, cases: Iterable[tuple[Skip, Mask]]) -> U8:
    """Each box's first reason among `cases`."""
    skips = np.zeros(count, np.uint8)
    for reason, where in cases:
        if where.any():
            skips[where & (skips == Skip.KEPT)] = reason
    return skips
