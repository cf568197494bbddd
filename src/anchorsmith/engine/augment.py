"""The boxes that a trainer sees: annotated ones, moved, scaled, cut and dropped as it does that.

The boxes are sorted into *groups*, each of one class and one of the `BANDS` of size. A fixed number
of *draws* is spread evenly over each group, so they do not depend on the order of reading. Each
draw gets a random place in its image, since reading keeps only sizes, and is then augmented once.
Real boxes that keep clear of the edges outlast a zoom more often than these do.

Positions and lengths are (2, n) arrays: a row for across and a row for down. A *frame* is the size
of a box's image, and a box *starts* at its top left corner.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from anchorsmith.arrays import F32, F64, I32, I64, U16, Indices, Mask
from anchorsmith.augmentation import Augmentation
from anchorsmith.engine.kernel import HEIGHT, WIDTH, kernel
from anchorsmith.engine.score import BANDS, band_of

DRAWS = 32_768
FEWEST_DRAWS_A_GROUP = 16, 2048
"""A small group gets an equal part of `DRAWS`, within these bounds."""
LEAST_AREA_IN_TILE = 0.1
SMALLEST_CROP = 0.3
PRIMES = [n for n in range(2, 150) if all(n % divisor for divisor in range(2, n))]

# Each box is packed into one integer key, since 850,000 then sort in 22 ms, and as rows in 320 ms.
# After its group come four shortened floats: its width and height, and those of its frame.
# A float is shortened by counting its bits from the lowest value, and dropping the last of them.
FIELD_BITS = np.array([13, 13, 9, 9])
FIELD_SHIFTS = np.array([31, 18, 9, 0])
DROPPED_BITS = np.array([15, 15, 18, 18])
LOWEST_BITS = np.array([2**-12, 2**-12, 1, 1], np.float32).view(np.int32)
FIELD_MASKS = (1 << FIELD_BITS) - 1
GROUP_SHIFT = 44


@dataclass(frozen=True)
class TrainingBoxes:
    """The draws that augmentation keeps, in the order of their groups."""

    sizes: F32
    centres: F32
    groups: I32
    """A draw's group is its class times 3, plus its band."""
    weights: F64
    """How many annotated boxes each draw stands for."""
    counts: I64
    """(classes, bands): the annotated boxes of each group."""


def training_boxes(
    sizes: F32, frames: U16, classes: Indices, augmentation: Augmentation
) -> TrainingBoxes:
    keys = np.sort(_pack(sizes, frames, classes.astype(np.int32)))
    group_count = (int(classes.max()) + 1) * len(BANDS)
    counts = np.diff(np.searchsorted(keys, np.arange(group_count + 1) << GROUP_SHIFT))
    fewest = np.clip(DRAWS // np.count_nonzero(counts), *FEWEST_DRAWS_A_GROUP)
    draws = np.where(counts, np.maximum(counts * DRAWS // len(keys), fewest), 0)

    groups = np.repeat(np.arange(group_count, dtype=np.int32), draws)
    weights = counts[groups] / draws[groups]
    # A draw is the middle one of the run of boxes that it stands for.
    middles = (np.cumsum(weights) - weights / 2).astype(int)
    sizes, drawn_frames = np.split(_unpack(keys[middles]), 2)
    sizes, centres, is_kept = _augmented(sizes, np.maximum(drawn_frames, sizes), augmentation)
    return TrainingBoxes(
        sizes=sizes.compress(is_kept, axis=1),
        centres=centres.compress(is_kept, axis=1),
        groups=groups[is_kept],
        weights=weights[is_kept],
        counts=counts.reshape(-1, len(BANDS)),
    )


@kernel
def _pack(sizes: F32, frames: U16, classes: I32) -> I64:
    keys = np.empty(len(classes), np.int64)
    for i, label in enumerate(classes):
        key = label * len(BANDS) + band_of(sizes[WIDTH, i] * sizes[HEIGHT, i])
        for field in range(4):
            value = sizes[field, i] if field < 2 else np.float32(frames[field - 2, i])
            bits = np.float32(value).view(np.int32) - LOWEST_BITS[field]
            rounded = (bits + (1 << DROPPED_BITS[field] - 1)) >> DROPPED_BITS[field]
            key = key << FIELD_BITS[field] | min(max(rounded, 0), FIELD_MASKS[field])
        keys[i] = key
    return keys


def _unpack(keys: I64) -> F32:
    """Returns the four fields as rows."""
    fields = (keys >> FIELD_SHIFTS[:, None]) & FIELD_MASKS[:, None]
    bits: I64 = (fields << DROPPED_BITS[:, None]) + LOWEST_BITS[:, None]
    return bits.astype(np.int32).view(np.float32)


class _EvenRandom:
    """Stands in for random numbers. The multiples of a prime's root, modulo 1, are more even."""

    def __init__(self, draws: int) -> None:
        self._multiples = np.arange(1, draws + 1, dtype=np.uint32)
        # As a uint32 stands for a fraction of 2**32, its overflow is the modulo.
        self._roots = iter((np.sqrt(PRIMES) % 1 * 2**32).astype(np.uint32))

    def between(self, low: Any, high: Any, rows: int = 1) -> F32:
        """Returns (rows, draws) uniform numbers. Each row is independent of all earlier ones."""
        wrapped = np.array([self._multiples * next(self._roots) for _ in range(rows)], np.float32)
        return np.asarray(low + (high - low) * 2**-32 * wrapped, np.float32)


def _augmented(sizes: F32, frames: F32, how: Augmentation) -> tuple[F32, F32, Mask]:
    """Returns each box's size and centre in the network's input, and whether it is kept."""
    random = _EvenRandom(sizes.shape[1])
    starts = random.between(0, frames - sizes, rows=2)
    is_kept: Any = True

    # Take one of the tiles that the box touches.
    if any(how.tile):
        tile = _column(how.tile)
        last = np.maximum(np.minimum(starts + sizes, frames - tile), 0)
        tile_starts = random.between(np.maximum(starts - tile, 0), last, rows=2)
        least_area = LEAST_AREA_IN_TILE * _area(sizes)
        starts, sizes = _clipped(starts - tile_starts, sizes, 0, tile)
        is_kept = _area(sizes) >= least_area
        frames = tile
    window = _column(how.window) if any(how.window) else frames

    # Crop as SSD does, which keeps a box if its centre is in the crop, and fill the window.
    if how.crop:
        crop_starts, crop_sizes = _crops(frames, how, random)
        starts -= crop_starts
        middles = crop_sizes / 2
        is_kept &= (np.abs(starts + sizes / 2 - middles) < middles).all(axis=0)
        factor = window / crop_sizes
        if how.keeps_aspect:
            factor = factor.min(axis=0)
        frames = crop_sizes * factor
        starts, sizes = _clipped(starts * factor, sizes * factor, 0, frames)

    # From here, positions count from the middle of the image, or of the mosaic's canvas.
    starts -= frames / 2
    if how.mosaic:
        # A mosaic holds the boxes of four images. They meet in the middle half of its canvas.
        in_mosaic = random.between(0, 1 + 3 * how.mosaic) < 4 * how.mosaic
        to_quarter = np.sign(random.between(-1, 1, rows=2)) * frames / 2
        meeting_point = random.between(-0.5, 0.5, rows=2) * window
        starts += in_mosaic * (meeting_point + to_quarter)
        starts, sizes = _clipped(starts, sizes, -window, window)

    # Scale, rotate and shift. Positions then count from the window's corner.
    centres: Any = starts + sizes / 2
    scale = random.between(*how.scale)
    if how.aspect:
        one, other = random.between(1 - how.aspect, 1 + how.aspect, rows=2)
        scale = scale * np.minimum([one / other, other / one], 1)
    least_area = how.least_area * _area(sizes * scale)
    if how.degrees or how.shear:
        sizes, centres = _rotated(sizes, centres, how, random)
    most_shift = (window - frames * scale) / 2 if how.roams else window * how.translate
    centres = centres * scale + window / 2 + random.between(-1, 1, rows=2) * most_shift
    sizes = sizes * scale

    # Cut to the window. Darknet first moves its near and its far edges.
    near: Any = 0
    far: Any = 0
    if how.jitter or how.resize != 1:
        near = _edge_moves(how, random) * window
        far = _edge_moves(how, random) * window
    starts, sizes = _clipped(centres - sizes / 2, sizes, near, window - far)
    is_kept &= _area(sizes) > least_area

    # Stretch what is left to the input, and drop the slivers.
    factor = random.between(*how.zoom) * window / np.maximum(window - far - near, 1)
    centres = (starts + sizes / 2 - near) * factor
    sizes = sizes * factor
    shorter = np.minimum(*sizes)
    is_kept &= shorter > how.smallest_px
    is_kept &= np.maximum(*sizes) < how.most_aspect * shorter
    return sizes, centres, is_kept


def _crops(frames: F32, how: Augmentation, random: _EvenRandom) -> tuple[F32, F32]:
    """Returns the start and the size of what each image shows once it is expanded and cropped."""
    is_expanded = random.between(0, 1) < 0.5
    canvas = frames * np.where(is_expanded, random.between(1, how.expand), 1)
    is_cropped = random.between(0, 1) < how.crop
    shown = canvas * np.where(is_cropped, random.between(SMALLEST_CROP, 1, rows=2), 1)
    crop_on_canvas = random.between(0, canvas - shown, rows=2)
    image_on_canvas = random.between(0, canvas - frames, rows=2)
    return crop_on_canvas - image_on_canvas, shown


def _rotated(sizes: F32, centres: F32, how: Augmentation, random: _EvenRandom) -> tuple[F32, F32]:
    """Rotates and shears. A box becomes the upright one around its four corners."""
    (angle,) = np.radians(random.between(-how.degrees, how.degrees))
    cos = np.cos(angle)
    sin = np.sin(angle)
    rotation = np.array([[cos, sin], [-sin, cos]])
    shear = np.tan(np.radians(random.between(-how.shear, how.shear, rows=2)))
    # A shear adds a part of each row to the other.
    matrix = rotation + shear[:, None] * rotation[::-1]
    return (np.abs(matrix) * sizes).sum(axis=1), (matrix * centres).sum(axis=1)


def _edge_moves(how: Augmentation, random: _EvenRandom) -> F32:
    """Returns how far an edge on each axis moves inwards, as a share of the window."""
    inmost = max((1 - 1 / how.resize) / 2, 0)
    outmost = (1 - max(how.resize, 1 / how.resize)) / 2
    return random.between(-how.jitter, how.jitter, rows=2) + random.between(outmost, inmost)


def _clipped(starts: F32, sizes: F32, low: Any, high: Any) -> tuple[F32, F32]:
    """Returns the starts and sizes of what lies between `low` and `high`."""
    lost = np.maximum(low - starts, 0) + np.maximum(starts + sizes - high, 0)
    return np.maximum(starts, low), np.maximum(sizes - lost, 0)


def _area(sizes: F32) -> Any:
    return sizes[WIDTH] * sizes[HEIGHT]


def _column(pair: tuple[float, float]) -> F32:
    return np.array(pair, np.float32)[:, None]
