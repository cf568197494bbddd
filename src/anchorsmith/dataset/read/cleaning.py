"""The rules that every box goes through, whatever its format."""

from dataclasses import dataclass

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F32, F64, U8, U64, Mask, any_in_row
from anchorsmith.dataset.resize import needs_image_sizes
from anchorsmith.formats.labels import Floats, Labels, skips_where
from anchorsmith.formats.skips import Skip

LEAST_INSIDE = 0.499
"""The share of its area that a box must have within its image: half, less rounding."""
ROUNDING = {True: 1e-4, False: 1e-2}
"""How far a box may stick out, normalized or in pixels, before its clipping is worth counting."""


@dataclass(frozen=True)
class Cleaned:
    """One entry for every box that was read."""

    sizes: F32
    """(2, n) after clipping: in image pixels, or normalized if the labels are."""
    skips: U8
    clipped: Mask


def clean(labels: Labels, image_sizes: F64, box_hashes: U64, spec: v1.Spec) -> Cleaned:
    """`image_sizes` is (images, 2), with 0 where a size is unknown."""
    corners, count = labels.corners, len(labels.image)
    known = image_sizes[:, 0] > 0
    frames = np.where(known, image_sizes.T, np.inf)
    sizes = np.empty((2, count), np.float32)
    no_area, clipped = np.zeros((2, count), bool)
    share_inside = np.ones(count)
    for side in range(2):
        low, high = corners[:, side], corners[:, side + 2]
        edge = 1.0 if labels.normalized else frames[side].take(labels.image)
        whole, within = high - low, np.minimum(high, edge) - np.maximum(low, 0)
        no_area |= whole <= 0
        clipped |= whole - within > ROUNDING[labels.normalized]
        share_inside *= np.maximum(within, 0) / whole
        sizes[side] = within

    cases = [
        (Skip.NOT_A_NUMBER, any_in_row(~(np.abs(corners) < 1e12))),
        (Skip.NO_AREA, no_area),
        (Skip.OUTSIDE_IMAGE, (share_inside < LEAST_INSIDE) | (sizes[0] <= 0) | (sizes[1] <= 0)),
    ]
    if not labels.normalized:
        cases.append((Skip.NOT_PIXELS, _are_fractions(corners, sizes)))
    if needs_image_sizes(labels.normalized, spec):
        cases.append((Skip.NO_IMAGE_SIZE, ~known.take(labels.image)))
    skips = np.where(labels.skips, labels.skips, skips_where(count, cases))
    _mark_duplicates(skips, box_hashes + labels.image.astype(np.uint64))
    return Cleaned(sizes, skips, clipped)


def _are_fractions(corners: Floats, sizes: F32) -> Mask:
    """Smaller than a pixel and within the first pixel: normalized values, not a box."""
    fractions: Mask = (sizes[0] < 1) & (sizes[1] < 1)
    fractions[fractions] = ~any_in_row(corners[fractions] > 1.5)
    return fractions


def _mark_duplicates(skips: U8, hashes: U64) -> None:
    ordered = np.sort(hashes)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if repeated.size:
        suspects = np.flatnonzero(np.isin(hashes, repeated) & (skips == Skip.KEPT))
        _, firsts = np.unique(hashes[suspects], return_index=True)
        skips[np.delete(suspects, firsts)] = Skip.DUPLICATE
