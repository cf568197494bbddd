"""Hashes of boxes and images, for finding duplicates and for the content digest.

A digest is a sum over images, so it ignores order and adds up across shards and splits. It detects
change; it is not built to resist someone who forges a collision.
"""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np

from anchorsmith.arrays import F32, F64, U64, Floats, Indices
from anchorsmith.formats.labels import Labels

Digest = tuple[int, int]
BLOCK = 32768


def hash_boxes(labels: Labels) -> U64:
    """Hashes each box's corners in float32, as a trainer holds them, and its class's name."""
    first, second = _word(labels.corners).reshape(-1, 2).T
    return _mix(_mix(first + hash_texts(labels.class_names)[labels.classes]) + second)


def hash_images(labels: Labels, box_hashes: U64) -> U64:
    """Hashes each image's declared size and its boxes, in any order."""
    marks = labels.skips.astype(np.uint64)
    if labels.difficult is not None:
        marks[labels.difficult] += np.uint64(256)
    sizes = labels.images.sizes
    sums = _mix(_word(np.where(sizes > 0, sizes, 0)))
    np.add.at(sums, labels.image, _mix(box_hashes + marks))
    return sums


def hash_sizes(sizes: F32, classes: Indices, class_names: Sequence[str]) -> U64:
    """Hashes each box as a fit sees it."""
    return _mix(_word(sizes.T) + hash_texts(class_names)[classes])


def hash_texts(texts: Sequence[str]) -> U64:
    digests = (hashlib.blake2b(t.encode(errors="replace"), digest_size=8).digest() for t in texts)
    return np.frombuffer(b"".join(digests), "<u8")


def digest_of(hashes: U64) -> Digest:
    """Two sums of 64 bits. It goes a block at a time, to stay in the processor's cache."""
    first = second = 0
    for start in range(0, len(hashes), BLOCK):
        mixed = _mix(hashes[start : start + BLOCK].copy())
        first += int(mixed.sum())
        second += int(_mix(mixed).sum())
    return first % 2**64, second % 2**64


def digest_of_sizes(sizes: F32) -> Digest:
    return digest_of(_word(sizes))


def digest_of_boxes(
    sizes: F32, image: Indices, image_sizes: F32, classes: Indices, class_names: Sequence[str]
) -> Digest:
    """Of boxes as they are used, with image sizes from wherever those were found."""
    frames = _mix(_word(image_sizes.T))
    return digest_of(frames[image] + hash_texts(class_names)[classes] + _word(sizes.T))


def digest_of_frames(image_hashes: U64, image_sizes: F64) -> Digest:
    return digest_of(image_hashes + _mix(_word(image_sizes)))


def to_hex(digests: Iterable[Digest]) -> str:
    return "".join(f"{sum(lane) % 2**64:016x}" for lane in zip((0, 0), *digests, strict=True))


def _word(values: Floats) -> U64:
    """Each pair of float32 as the bits of one integer. Zero and NaN each have one spelling."""
    narrow: F32 = values.astype(np.float32, order="C")
    narrow += np.float32(0)
    narrow[np.isnan(narrow)] = np.inf
    return narrow.view("<u8").ravel()


def _mix(values: U64) -> U64:
    """The SplitMix64 step, in place."""
    values += np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values ^= values >> np.uint64(shift)
        values *= np.uint64(factor)
    values ^= values >> np.uint64(31)
    return values
