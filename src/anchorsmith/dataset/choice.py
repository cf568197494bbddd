"""The user's choice of boxes, and their weights."""

from collections.abc import Iterable

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F32, F64, I32, Indices, Mask
from anchorsmith.formats.labels import Labels
from anchorsmith.formats.skips import Skip

TOTAL_WEIGHT = 2**30
SMALLEST_SCALE_SHARE = 0.01
"""An octave with fewer boxes counts as if it had this share, so a stray box wins no anchor."""


def by_label(labels: Labels, spec: v1.Spec, ids: dict[int, str]) -> list[tuple[Skip, Mask]]:
    """`ids` lets a class that has a name be chosen by its number too."""
    cases = []
    if spec.classes or spec.exclude_classes:
        wanted = class_names(spec.classes, ids) or set(labels.class_names)
        wanted -= class_names(spec.exclude_classes, ids)
        is_other = np.array([name not in wanted for name in labels.class_names], bool)
        cases.append((Skip.OTHER_CLASS, is_other[labels.classes]))
    if spec.skip_difficult and labels.difficult is not None:
        cases.append((Skip.DIFFICULT, labels.difficult))
    return cases


def class_names(given: Iterable[str], ids: dict[int, str]) -> set[str]:
    """Turns those of the `given` classes that are numbers into their names."""
    by_number = {str(id_): name for id_, name in ids.items()}
    return {name if name in ids.values() else by_number.get(name, name) for name in given}


def by_size(input_px: F32, spec: v1.Spec) -> list[tuple[Skip, Mask]]:
    # Rounded, so that a side of exactly the limit is not lost to float32.
    sides = input_px.astype(np.float64).round(2)
    return [
        (Skip.TOO_SMALL, sides.min(axis=0) < spec.min_size),
        (Skip.TOO_LARGE, sides.max(axis=0) > (spec.max_size or np.inf)),
    ]


def outliers(input_px: F32, percent: float) -> Mask:
    """Boxes whose width or height is among the lowest or the highest `percent`."""
    low = np.percentile(input_px, percent, axis=1, method="lower", keepdims=True)
    high = np.percentile(input_px, 100 - percent, axis=1, method="higher", keepdims=True)
    return np.asarray(((input_px < low) | (input_px > high)).any(axis=0))


def weights(input_px: F32, classes: Indices, weighting: int, counts: F64 | None = None) -> I32:
    """Positive integers that give every class, or every octave of size, the same total.

    `counts` is how many boxes each one stands for; the caller multiplies by it.
    """
    if weighting == v1.Spec.CLASS:
        groups = classes
        fewest = 1.0
    elif weighting == v1.Spec.SCALE:
        _, exponents = np.frexp(input_px[0] * input_px[1])
        octaves = (exponents - 1) // 2
        groups = octaves - octaves.min()
        fewest = SMALLEST_SCALE_SHARE * (len(octaves) if counts is None else counts.sum())
    else:
        return np.broadcast_to(np.int32(1), input_px.shape[1])
    totals = np.bincount(groups, counts)
    each = 1 / np.maximum(totals, fewest)
    each *= TOTAL_WEIGHT / (each @ totals)
    return np.maximum(each, 1).astype(np.int32)[groups]
