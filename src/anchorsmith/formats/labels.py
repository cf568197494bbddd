"""What every reader returns: the boxes as they are written, not yet judged or clipped."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Literal

import numpy as np

from anchorsmith.arrays import F64, U8, Floats, Indices, Mask, any_in_row
from anchorsmith.formats.skips import Skip

BoxLayout = Literal["xyxy", "xywh", "cxcywh"]
"""What a box's four numbers are: two corners, a corner and a size, or a centre and a size."""

BOXES_A_PIECE = 32_768


@dataclass
class Images:
    """One entry for each image."""

    files: Indices
    """Which of the files that were read describes it."""
    sizes: Floats
    """(images, 2): width and height in pixels, as declared. What is not positive is unknown."""
    names: Sequence[str] = ()
    """Empty where each image is named after its file."""
    splits: Sequence[str] = ()
    """As the file names them, if it does."""

    @classmethod
    def one_a_file(cls, files: int) -> "Images":
        return cls(np.arange(files), np.zeros((files, 2)))


@dataclass
class Labels:
    """Each array has one entry for each box."""

    images: Images
    image: Indices
    """The box's place in `images`."""
    corners: Floats
    """(boxes, 4), in one of `layouts`, with NaN for what is no number. Its type may be narrow."""
    normalized: bool
    """Whether the corners are fractions of the image, and not pixels."""
    class_names: Sequence[str]
    classes: Indices
    lines: Indices
    skips: U8
    """`Skip.KEPT`, or a reason to leave the box out that only the reader can know."""
    difficult: Mask | None = None
    layouts: tuple[BoxLayout, ...] = ()
    """What the four numbers mean. It has several entries where the format leaves that open, and
    none where the reader has worked out the corners."""
    areas: F64 | None = None
    """As the file gives them, if they could tell its layout."""
    texts: Sequence[bytes] = ()
    """The files themselves, if a line of them is worth quoting in a problem."""
    notes: list[str] = field(default_factory=list)

    def of_images(self, wanted: Mask) -> "Labels":
        """Returns the labels of some of the images."""
        images = self.images
        kept = Images(
            files=images.files[wanted],
            sizes=images.sizes[wanted],
            names=list(compress(images.names[:], wanted)),
            splits=list(compress(images.splits[:], wanted)),
        )
        boxes = wanted[self.image]
        new_places = np.cumsum(wanted) - 1
        return self._subset(kept, boxes, new_places[self.image[boxes]])

    def pieces(self) -> Iterator["Labels"]:
        """Yields runs of whole images, each small enough to be worked on with little memory."""
        images = self.images
        count = len(images.files)
        images_a_piece = BOXES_A_PIECE * count // max(len(self.image), count, 1) or 1
        last_piece = count // images_a_piece
        # NumPy sorts numbers of up to 16 bits in linear time.
        piece_of_box = (self.image // images_a_piece).astype(np.min_scalar_type(last_piece))
        # Boxes mostly come in the order of their images, and then nothing need be copied.
        is_in_order = (piece_of_box[1:] >= piece_of_box[:-1]).all()
        order = None if is_in_order else np.argsort(piece_of_box, kind="stable")
        box_counts = np.bincount(piece_of_box, minlength=last_piece + 1)

        start = 0
        for first, box_count in zip(range(0, count or 1, images_a_piece), box_counts, strict=False):
            span = slice(first, first + images_a_piece)
            some = Images(
                images.files[span], images.sizes[span], images.names[span], images.splits[span]
            )
            boxes: Any = slice(start, start + box_count)
            if order is not None:
                boxes = order[boxes]
            yield self._subset(some, boxes, self.image[boxes] - first)
            start += box_count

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
        )


class Numbering(dict[Any, int]):
    """Numbers its keys from 0, in the order that they are first looked up."""

    def __missing__(self, key: Any) -> int:
        return self.setdefault(key, len(self))

    def of(self, keys: Sequence[Any]) -> Indices:
        return np.fromiter(map(self.__getitem__, keys), np.int32, len(keys))


def to_numbers(values: Sequence[Any]) -> F64:
    """Gives NaN for each value that is not a number."""
    try:
        return np.fromiter(map(float, values), np.float64, len(values))
    except (TypeError, ValueError, OverflowError):
        return np.fromiter(map(to_number, values), np.float64, len(values))


def to_number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def to_corners(written: Floats, layout: BoxLayout) -> F64:
    """Returns (boxes, 4): left, top, right and bottom."""
    boxes = written.astype(np.float64)
    if layout != "xyxy":
        for axis in range(2):
            if layout == "cxcywh":
                boxes[:, axis] -= boxes[:, axis + 2] / 2
            boxes[:, axis + 2] += boxes[:, axis]
    return boxes


def are_fractions(values: Floats) -> bool:
    """Whether most boxes are normalized, for a format that allows either."""
    in_pixels = any_in_row((values > 1.5) | (values < -1.5))
    is_unknown = any_in_row(np.isnan(values))
    return bool((~in_pixels & ~is_unknown).sum() > in_pixels.sum())


def skips_where(count: int, cases: Iterable[tuple[Skip, Mask]]) -> U8:
    """Returns each box's first reason among `cases`, or `Skip.KEPT`."""
    skips = np.zeros(count, np.uint8)
    add_skips(skips, cases)
    return skips


def add_skips(skips: U8, cases: Iterable[tuple[Skip, Mask]]) -> None:
    """Gives each box that is still kept its first reason among `cases`."""
    for reason, where in cases:
        if where.any():
            skips[where & (skips == Skip.KEPT)] = reason
