"""The rules that every box goes through, whatever its format."""

from dataclasses import dataclass

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F32, F64, U8, U64, Mask, any_in_row
from anchorsmith.dataset.resize import needs_image_sizes
from anchorsmith.formats.labels import Labels, add_skips
from anchorsmith.formats.skips import Skip

LEAST_INSIDE = 0.499
"""The share of its area that a box must have within its image: half, less rounding."""


@dataclass(frozen=True)
class Cleaned:
    """Each array has one entry for every box that was read."""

    sizes: F32
    """(2, boxes) after clipping: in image pixels, or normalized if the labels are."""
    skips: U8
    clipped: Mask


def clean(labels: Labels, image_sizes: F64, box_hashes: U64, spec: v1.Spec) -> Cleaned:
    """Clips the boxes and finds the faulty ones. `image_sizes` is (images, 2), or 0 if unknown."""
    corners = labels.corners
    count = len(corners)
    is_known = image_sizes[:, 0] > 0
    edges = np.where(is_known, image_sizes.T, np.inf)
    # A box that sticks out by no more than this is not counted as clipped.
    rounding = 1e-4 if labels.normalized else 1e-2

    sizes = np.empty((2, count), np.float32)
    no_area, clipped = np.zeros((2, count), bool)
    share_inside = np.ones(count)
    for axis in range(2):
        low = corners[:, axis]
        high = corners[:, axis + 2]
        edge = 1.0 if labels.normalized else edges[axis].take(labels.image)
        whole = high - low
        inside = np.minimum(high, edge) - np.maximum(low, 0)
        no_area |= whole <= 0
        clipped |= whole - inside > rounding
        share_inside *= np.maximum(inside, 0) / whole
        sizes[axis] = inside

    widths, heights = sizes
    cases = [
        (Skip.NOT_A_NUMBER, any_in_row(~(np.abs(corners) < 1e12))),
        (Skip.NO_AREA, no_area),
        (Skip.OUTSIDE_IMAGE, (share_inside < LEAST_INSIDE) | (widths <= 0) | (heights <= 0)),
    ]
    if not labels.normalized:
        # What is smaller than a pixel, and lies within the first one, holds normalized values.
        are_fractions = (widths < 1) & (heights < 1)
        are_fractions[are_fractions] = ~any_in_row(corners[are_fractions] > 1.5)
        cases.append((Skip.NOT_PIXELS, are_fractions))
    if needs_image_sizes(labels.normalized, spec):
        cases.append((Skip.NO_IMAGE_SIZE, ~is_known.take(labels.image)))
    skips = labels.skips.copy()
    add_skips(skips, cases)
    _skip_duplicates(skips, box_hashes + labels.image.astype(np.uint64))
    return Cleaned(sizes, skips, clipped)


def _skip_duplicates(skips: U8, hashes: U64) -> None:
    """Keeps the first box of each hash. A plain sort shows quickly that there are mostly none."""
    ordered = np.sort(hashes)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if repeated.size:
        suspects = np.flatnonzero(np.isin(hashes, repeated) & (skips == Skip.KEPT))
        _, firsts = np.unique(hashes[suspects], return_index=True)
        skips[np.delete(suspects, firsts)] = Skip.DUPLICATE
