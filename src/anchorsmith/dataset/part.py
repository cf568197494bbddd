"""What reading gives: the boxes that are kept, and an account of the rest.

A source is read into many `Part`s, in any order and on any machine. With the `Overview` from
planning, they make up its `Reading`.
"""

import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F32, U64, Indices
from anchorsmith.dataset.digest import Digest, digest_of_boxes, to_hex
from anchorsmith.dataset.resize import to_input_px
from anchorsmith.storage import paths


@dataclass(frozen=True)
class PartBoxes:
    """They are not yet resized, so that one reading serves any input size."""

    sizes: F32
    """(2, boxes): widths and heights, in image pixels or normalized."""
    normalized: bool
    image: Indices
    image_sizes: F32
    """(2, images), with 0 where a size is unknown and not needed."""
    classes: Indices
    class_names: list[str]
    packed_names: bytes
    """Of each image, or of its per-image file."""
    lines: Indices | None
    """Kept only where boxes may still be left out later, as outliers."""

    def digest(self) -> Digest:
        return digest_of_boxes(
            self.sizes, self.image, self.image_sizes, self.classes, self.class_names
        )

    def input_px(self, spec: v1.Spec) -> F32:
        return to_input_px(self.sizes, self.normalized, self.image, self.image_sizes, spec)


@dataclass(frozen=True)
class Problem:
    """A `v1.Problem` that can be handed from one unit to another."""

    reason: str
    file: str
    line: int
    detail: str


def pack_names(names: Iterable[str], folder: str) -> bytes:
    """Few names are ever looked up, so they are compressed. `folder` is left out of each."""
    text = ("\0" + "\0".join(names)).replace("\0" + paths.inside(folder), "\0")
    return zlib.compress(text.encode(errors="backslashreplace"), 1)


def unpack_names(packed: bytes) -> list[str]:
    return zlib.decompress(packed).decode().split("\0")[1:]


@dataclass
class SizeCheck:
    """How a few declared sizes compare with the images."""

    checked: int = 0
    contradictions: list[str] = field(default_factory=list)
    images_were_resized: bool = False
    """Whether some boxes show that they go with the declared size, though the image has another."""


@dataclass
class Part:
    """Of some per-image files, or of a piece of a large file."""

    splits: list[str]
    digest: Digest
    boxes: PartBoxes | None = None
    """None for a file that could not be parsed."""
    images: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    clipped: int = 0
    problems: list[Problem] = field(default_factory=list)
    sizes_digest: Digest = 0, 0
    """Of the size that was found for each image with boxes, before any filter."""
    file: str = ""
    fingerprints: U64 = field(default_factory=lambda: np.zeros(0, np.uint64))
    """For a file of many images: a sample of them, to notice a file that holds the same ones."""

    # Of the pieces of one file, only the first has these.
    files: int = 0
    stored_bytes: int = 0
    notes: list[str] = field(default_factory=list)
    size_check: SizeCheck = field(default_factory=SizeCheck)


@dataclass(frozen=True)
class Overview:
    """What planning found out."""

    source: str
    format: str
    splits: list[str]
    """The chosen ones. Others may be read too, for their digests."""
    declared_splits: list[str]
    """All that the source has, read or not."""
    notes: list[str]
    class_ids: dict[int, str]
    absent: list[str]
    """The gaps among files that are numbered as in `train-00003-of-00010`."""


@dataclass(frozen=True)
class Reading:
    """All that was read from one source."""

    overview: Overview
    parts: list[Part]

    def chosen(self) -> list[Part]:
        return [part for part in self.parts if set(part.splits).intersection(self.overview.splits)]

    def digests(self, of: Callable[[Part], Digest] = lambda part: part.digest) -> dict[str, str]:
        """Returns the digest of each split that was read."""
        splits = {split for part in self.parts for split in part.splits}
        return {
            split: to_hex(of(part) for part in self.parts if split in part.splits)
            for split in splits
        }
