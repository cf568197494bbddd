"""The boxes that a trainer sees: annotated ones, moved, scaled, cut and dropped as it does that.

The boxes are sorted into *groups*, each of one class and one of the `BANDS` of size. Draws are
spread evenly over each group, so they do not depend on the order of reading. Each draw gets a
random place in its image, which moves no share by more than about 0.001, and is then augmented.

Positions and lengths are (2, n) arrays: a row for across and a row for down.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from anchorsmith.arrays import F32, F64, I32, I64, U16, U64, Indices, Mask
from anchorsmith.augmentation import Augmentation
from anchorsmith.engine.kernel import kernel
from anchorsmith.engine.score import BANDS, MEDIUM_AREA, SMALL_AREA

DRAWS = 32_768
FEWEST_DRAWS_A_GROUP = 16, 2048
"""A small group gets an equal part of `DRAWS`, within these bounds."""
LEAST_AREA_IN_TILE = 0.1
SMALLEST_CROP = 0.3

# Each box is packed into one integer, since sorting those is several times as fast as sorting rows.
# After its group come four shortened floats: its width and height, and those of its image.
FIELD_BITS = np.array([13, 13, 9, 9])
FIELD_SHIFTS = np.array([31, 18, 9, 0])
DROPPED_BITS = np.array([15, 15, 18, 18])
LOWEST_BITS = np.array([2**-12, 2**-12, 1, 1], np.float32).view(np.int32).astype(np.int64)
GROUP_SHIFT = 44
PRIMES = [n for n in range(2, 150) if all(n % divisor for divisor in range(2, n))]


@dataclass(frozen=True)
class TrainingBoxes:
    sizes: F32
    centres: F32
    groups: I32
    counts: I64
    """(classes, bands): the annotated boxes of each group."""
    weights: F64
    """How many annotated boxes each draw stands for."""


def training_boxes(sizes: F32, frames: U16, classes: Indices, how: Augmentation) -> TrainingBoxes:
    """`frames` has the size of each box's image."""
    keys = np.sort(pack(sizes, frames, classes.astype(np.int32)))
    group_count = (int(classes.max()) + 1) * len(BANDS)
    starts = np.searchsorted(keys, np.arange(group_count + 1, dtype=np.uint64) << GROUP_SHIFT)
    counts = np.diff(starts)
    fewest = np.clip(DRAWS // np.count_nonzero(counts), *FEWEST_DRAWS_A_GROUP)
    quotas = np.where(counts > 0, np.maximum(counts * DRAWS // len(keys), fewest), 0)

    groups = np.repeat(np.arange(group_count, dtype=np.int32), quotas)
    weights = np.repeat(counts / np.maximum(quotas, 1), quotas)
    drawn = unpack(keys[(np.cumsum(weights) - weights / 2).astype(int)])
    seen, centres, is_kept = _augmented(drawn[:2], np.maximum(drawn[2:], drawn[:2]), how)
    return TrainingBoxes(
        seen.compress(is_kept, axis=1),
        centres.compress(is_kept, axis=1),
        groups[is_kept],
        counts.reshape(-1, len(BANDS)),
        weights[is_kept],
    )


@kernel
def pack(sizes: F32, frames: U16, classes: I32) -> U64:
    keys = np.empty(len(classes), np.uint64)
    for i in range(len(keys)):
        area = sizes[0, i] * sizes[1, i]
        key = np.int64(classes[i]) * 3 + (area >= SMALL_AREA) + (area >= MEDIUM_AREA)
        for field in range(4):
            value = sizes[field, i] if field < 2 else np.float32(frames[field - 2, i])
            bits = np.float32(value).view(np.int32) - LOWEST_BITS[field]
            rounded = (bits + (1 << DROPPED_BITS[field] - 1)) >> DROPPED_BITS[field]
            key = key << FIELD_BITS[field] | min(max(rounded, 0), (1 << FIELD_BITS[field]) - 1)
        keys[i] = key
    return keys


def unpack(keys: U64) -> F32:
    """Returns the four fields as rows."""
    fields = (keys.view(np.int64) >> FIELD_SHIFTS[:, None]) & ((1 << FIELD_BITS[:, None]) - 1)
    bits: I64 = (fields << DROPPED_BITS[:, None]) + LOWEST_BITS[:, None]
    return bits.astype(np.int32).view(np.float32)


class _Chance:
    """Stands in for random numbers. The multiples of a prime's root, modulo 1, are more even."""

    def __init__(self, draws: int) -> None:
        self._numbers = np.arange(1, draws + 1, dtype=np.uint32)
        self._steps = iter((np.sqrt(PRIMES) % 1 * 2**32).astype(np.uint32))

    def between(self, low: Any, high: Any, rows: int = 1) -> F32:
        """(rows, n) numbers, each row independent of all earlier ones."""
        wrapped = np.array([self._numbers * next(self._steps) for _ in range(rows)], np.float32)
        return np.asarray(low + (high - low) * 2**-32 * wrapped, np.float32)


def _augmented(sizes: F32, frames: F32, how: Augmentation) -> tuple[F32, F32, Mask]:
    """Returns each box's size and centre in the network's input, and whether it is kept."""
    chance = _Chance(sizes.shape[1])
    starts = chance.between(0, frames - sizes, 2)
    is_kept = np.ones(sizes.shape[1], bool)
    if how.tile[0]:
        tile = _column(how.tile)
        last = np.maximum(np.minimum(starts + sizes, frames - tile), 0)
        tile_starts = chance.between(np.maximum(starts - tile, 0), last, 2)
        least_area = LEAST_AREA_IN_TILE * sizes.prod(axis=0)
        starts, sizes = _cut(starts - tile_starts, sizes, 0, tile)
        is_kept = sizes.prod(axis=0) >= least_area
        frames = tile
    window = _column(how.window) if how.window[0] else frames
    if how.crop:
        crop_starts, crop_sizes = _crops(frames, how, chance)
        starts -= crop_starts
        is_kept &= (np.abs(starts + sizes / 2 - crop_sizes / 2) < crop_sizes / 2).all(axis=0)
        factor = (window / crop_sizes).min(axis=0) if how.keeps_aspect else window / crop_sizes
        starts, sizes = _cut(starts * factor, sizes * factor, 0, crop_sizes * factor)
        frames = crop_sizes * factor

    # From here, positions count from the middle of the image, or of the mosaic's canvas.
    starts -= frames / 2
    if how.mosaic:
        # A mosaic holds the boxes of four images. They meet in the middle half of its canvas.
        in_mosaic = chance.between(0, 1 + 3 * how.mosaic) < 4 * how.mosaic
        to_quarter = np.sign(chance.between(-1, 1, 2)) * frames / 2
        starts += in_mosaic * (chance.between(-0.5, 0.5, 2) * window + to_quarter)
        starts, sizes = _cut(starts, sizes, -window, window)
    centres: Any = starts + sizes / 2
    scale = chance.between(*how.scale)
    if how.aspect:
        one, other = chance.between(1 - how.aspect, 1 + how.aspect, 2)
        scale = scale * np.minimum([one / other, other / one], 1)
    least_area = how.least_area * (sizes * scale).prod(axis=0)
    if how.degrees or how.shear:
        sizes, centres = _turned(sizes, centres, how, chance)
    leeway = (window - frames * scale) / 2 if how.roams else window * how.translate
    centres = centres * scale + window / 2 + chance.between(-1, 1, 2) * leeway
    sizes = sizes * scale

    near: Any = 0
    far: Any = 0
    if how.jitter or how.resize != 1:
        near, far = _edge_moves(how, chance) * window, _edge_moves(how, chance) * window
    starts, sizes = _cut(centres - sizes / 2, sizes, near, window - far)
    is_kept &= sizes.prod(axis=0) > least_area
    factor = chance.between(*how.zoom) * window / np.maximum(window - far - near, 1)
    centres = (starts + sizes / 2 - near) * factor
    sizes = sizes * factor
    shorter, longer = sizes.min(axis=0), sizes.max(axis=0)
    return (
        sizes,
        centres,
        is_kept & (shorter > how.smallest_px) & (longer < how.most_aspect * shorter),
    )


def _crops(frames: F32, how: Augmentation, chance: _Chance) -> tuple[F32, F32]:
    """Returns the start and the size of what each image shows once it is expanded and cropped."""
    canvas = frames * np.where(chance.between(0, 1) < 0.5, chance.between(1, how.expand), 1)
    is_cropped = chance.between(0, 1) < how.crop
    shown = canvas * np.where(is_cropped, chance.between(SMALLEST_CROP, 1, 2), 1)
    return chance.between(0, canvas - shown, 2) - chance.between(0, canvas - frames, 2), shown


def _turned(sizes: F32, centres: F32, how: Augmentation, chance: _Chance) -> tuple[F32, F32]:
    """Rotates and shears. A box becomes the upright one around its four corners."""
    (angle,) = np.radians(chance.between(-how.degrees, how.degrees))
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    lean = np.tan(np.radians(chance.between(-how.shear, how.shear, 2)))
    matrix = rotation + lean[:, None] * rotation[::-1]
    return (np.abs(matrix) * sizes).sum(axis=1), (matrix * centres).sum(axis=1)


def _edge_moves(how: Augmentation, chance: _Chance) -> F32:
    """How far an edge on each axis moves inwards, as a share of the window."""
    inmost = (1 - 1 / how.resize) / 2 if how.resize > 1 else 0
    outmost = (1 - max(how.resize, 1 / how.resize)) / 2
    return chance.between(-how.jitter, how.jitter, 2) + chance.between(outmost, inmost)


def _cut(starts: F32, sizes: F32, low: Any, high: Any) -> tuple[F32, F32]:
    lost = np.maximum(low - starts, 0) + np.maximum(starts + sizes - high, 0)
    return np.maximum(starts, low), np.maximum(sizes - lost, 0)


def _column(pair: tuple[float, float]) -> F32:
    return np.array(pair, np.float32)[:, None]
