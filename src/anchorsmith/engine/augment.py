"""The boxes that a trainer sees: annotated ones, moved, scaled, cut and dropped as it does that.

A box's place in its image is drawn evenly, which moves no share by more than about 0.001. The
draws are spread over the boxes in sorted order, so they do not depend on the order of reading.

A *group* is the boxes of one class in one of `BANDS`.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from anchorsmith.arrays import F32, F64, I32, I64, U16, U64, Indices
from anchorsmith.engine.kernel import kernel
from anchorsmith.engine.score import BANDS, MEDIUM_AREA, SMALL_AREA

DRAWS = 32_768
FEWEST_DRAWS_A_GROUP = 16, 2048
"""A small group gets an equal part of `DRAWS`, within these bounds."""
LEAST_AREA_IN_TILE = 0.1

# A box is packed into one sortable key: its group, then its sides and its image's as short floats.
GROUP_SHIFT = 44
SIDE_BITS, SIDE_DROPPED, SIDE_ZERO = 13, 15, (127 - 12) << 23
FRAME_BITS, FRAME_DROPPED, FRAME_ZERO = 9, 18, 127 << 23
STEPS = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61]) % 1
"""The multiples of these, modulo 1, stand in for random numbers and fill space more evenly."""


class Augmentation(NamedTuple):
    """Sizes are in input pixels. Every value is a float, or each call would compile again."""

    window: tuple[float, float] = (0.0, 0.0)
    """What the network sees at once. Without one, that is the whole image."""
    tile: tuple[float, float] = (0.0, 0.0)
    mosaic: float = 0.0
    """The share of samples that join four images."""
    scale: tuple[float, float] = (1.0, 1.0)
    degrees: float = 0.0
    shear: float = 0.0
    translate: float = 0.0
    jitter: float = 0.0
    """Each edge of the window moves by up to this share of it, and the rest is stretched to fit."""
    zoom: tuple[float, float] = (1.0, 1.0)
    """Of the window and all in it, as in training at several input sizes."""
    smallest_px: float = 0.0
    least_area: float = 0.0
    """The share of a box that must be left in the window."""
    most_aspect: float = math.inf


@dataclass(frozen=True)
class TrainingBoxes:
    columns: F32
    """(4, n): widths, heights, and the x and y of the centres."""
    groups: I32
    counts: I64
    """(classes, bands): the annotated boxes of each group."""
    weights: F64
    """By group: how many annotated boxes one draw stands for."""


def training_boxes(
    sizes: F32, frames: U16, classes: Indices, augmentation: Augmentation, draws: int = DRAWS
) -> TrainingBoxes:
    """`sizes` is (2, n), and `frames` has the size of each box's image in the same way."""
    keys = pack(sizes.view(np.int32), sizes, frames, classes.astype(np.int32))
    keys.sort()
    groups = (int(classes.max()) + 1) * len(BANDS)
    starts = np.searchsorted(keys, np.arange(groups + 1, dtype=np.uint64) << np.uint64(GROUP_SHIFT))
    counts = np.diff(starts)
    fewest = np.clip(draws // np.count_nonzero(counts), *FEWEST_DRAWS_A_GROUP)
    quotas = np.where(counts > 0, np.maximum(counts * draws // len(keys), fewest), 0)
    columns, of_draws = draw(keys, starts, quotas, augmentation)
    return TrainingBoxes(
        columns, of_draws, counts.reshape(-1, len(BANDS)), counts / np.maximum(quotas, 1)
    )


@kernel
def pack(size_bits: I32, sizes: F32, frames: U16, classes: I32) -> U64:
    keys = np.empty(len(classes), np.uint64)
    for i in range(len(keys)):
        area = sizes[0, i] * sizes[1, i]
        key = np.int64(classes[i]) * 3 + (area >= SMALL_AREA) + (area >= MEDIUM_AREA)
        for side in range(2):
            key = key << SIDE_BITS | _shortened(
                int(size_bits[side, i] - SIDE_ZERO), SIDE_DROPPED, SIDE_BITS
            )
        for side in range(2):
            bits = np.float32(frames[side, i]).view(np.int32)
            key = key << FRAME_BITS | _shortened(int(bits - FRAME_ZERO), FRAME_DROPPED, FRAME_BITS)
        keys[i] = key
    return keys


@kernel
def _shortened(bits: int, dropped: int, kept: int) -> int:
    return min(max((bits + (1 << dropped - 1)) >> dropped, 0), (1 << kept) - 1)


@kernel
def _side_and_frame(key: int, side: int) -> tuple[float, float]:
    side_bits = key >> 2 * FRAME_BITS + SIDE_BITS * (1 - side) & (1 << SIDE_BITS) - 1
    frame_bits = key >> FRAME_BITS * (1 - side) & (1 << FRAME_BITS) - 1
    length = np.int32((side_bits << SIDE_DROPPED) + SIDE_ZERO).view(np.float32)
    frame = np.int32((frame_bits << FRAME_DROPPED) + FRAME_ZERO).view(np.float32)
    return float(length), float(max(frame, length))


@kernel
def draw(keys: U64, starts: I64, quotas: I64, how: Augmentation) -> tuple[F32, I32]:
    """`quotas[g]` draws from `keys[starts[g]:starts[g + 1]]`, less those that are dropped."""
    columns, groups = np.empty((4, quotas.sum()), np.float32), np.empty(quotas.sum(), np.int32)
    chances, kept = np.full(len(STEPS), 0.5), 0
    for group in range(len(quotas)):
        spacing = (starts[group + 1] - starts[group]) / quotas[group]
        for turn in range(quotas[group]):
            for k in range(len(STEPS)):
                chances[k] += STEPS[k] - (chances[k] + STEPS[k] >= 1)
            key = np.int64(keys[starts[group] + int((turn + 0.5) * spacing)])
            w, h, x, y = _seen(key, how, chances)  # type: ignore[arg-type]
            if min(w, h) > how.smallest_px and max(w, h) < how.most_aspect * min(w, h):
                columns[0, kept], columns[1, kept], columns[2, kept], columns[3, kept] = w, h, x, y
                groups[kept] = group
                kept += 1
    return columns[:, :kept].copy(), groups[:kept]


@kernel
def _seen(key: int, how: Augmentation, chances: F64) -> tuple[float, float, float, float]:
    """A box's size and centre in the network's input. It has no size if too little is left."""
    # A mosaic holds the boxes of four images.
    in_mosaic = chances[0] * (1 + 3 * how.mosaic) < 4 * how.mosaic
    x, w, width, left_x = _placed(key, 0, how, in_mosaic, chances[1], chances[2], chances[3])
    y, h, height, left_y = _placed(key, 1, how, in_mosaic, chances[4], chances[5], chances[6])
    area = w * h
    if how.degrees or how.shear:
        angle = math.radians(how.degrees * (2 * chances[7] - 1))
        lean_x = math.tan(math.radians(how.shear * (2 * chances[8] - 1)))
        lean_y = math.tan(math.radians(how.shear * (2 * chances[9] - 1)))
        cos, sin = math.cos(angle), math.sin(angle)
        xx, xy = cos - lean_x * sin, sin + lean_x * cos
        yx, yy = lean_y * cos - sin, lean_y * sin + cos
        x, y = xx * x + xy * y, yx * x + yy * y
        w, h = abs(xx) * w + abs(xy) * h, abs(yx) * w + abs(yy) * h
    scale = how.scale[0] + (how.scale[1] - how.scale[0]) * chances[10]
    x, w = _in_window(x * scale, w * scale, width, how, chances[11], chances[12], chances[13])
    y, h = _in_window(y * scale, h * scale, height, how, chances[14], chances[15], chances[16])
    enough = left_x * left_y >= LEAST_AREA_IN_TILE and w * h > how.least_area * area * scale**2
    zoom = (how.zoom[0] + (how.zoom[1] - how.zoom[0]) * chances[17]) * enough
    return w * zoom, h * zoom, x * zoom, y * zoom


@kernel
def _placed(
    key: int,
    side: int,
    how: Augmentation,
    in_mosaic: bool,
    place: float,
    tile_place: float,
    meeting: float,
) -> tuple[float, float, float, float]:
    """Along one axis: the box's centre from the middle of the canvas, its length, the window's
    length, and the share of the box that its tile holds."""
    whole, frame = _side_and_frame(key, side)
    start, length, tile = place * (frame - whole), whole, how.tile[side]
    if tile:
        first, last = max(start - tile, 0.0), max(min(start + whole, frame - tile), 0.0)
        start, length = _cut(start - first - tile_place * (last - first), whole, 0.0, tile)
        frame = tile
    left, window = length / whole, how.window[side] or frame
    if not in_mosaic:
        return start + (length - frame) / 2, length, window, left
    # The images meet in the middle half of a canvas of two windows; this one is on either side.
    is_before = meeting < 0.5
    edge = (2 * meeting - (0.5 if is_before else 1.5)) * window - (frame if is_before else 0.0)
    start, length = _cut(edge + start, length, -window, window)
    return start + length / 2, length, window, left


@kernel
def _in_window(
    centre: float,
    length: float,
    window: float,
    how: Augmentation,
    shift: float,
    near: float,
    far: float,
) -> tuple[float, float]:
    centre += window * (0.5 + how.translate * (2 * shift - 1))
    low, high = window * how.jitter * (2 * near - 1), window * (1 + how.jitter * (2 * far - 1))
    start, length = _cut(centre - length / 2, length, low, high)
    stretch = window / (high - low)
    return (start + length / 2 - low) * stretch, length * stretch


@kernel
def _cut(start: float, length: float, low: float, high: float) -> tuple[float, float]:
    lost = max(low - start, 0.0) + max(start + length - high, 0.0)
    return max(start, low), max(length - lost, 0.0)
