"""Whether one set of anchors serves enough more boxes than another to be worth the change."""

from dataclasses import dataclass

import numpy as np

from anchorsmith.arrays import F64, I64, Indices

OVERALL_GAIN = 0.01
"""The share of all boxes that must gain."""
CLASS_GAIN, TRAINING_CLASS_GAIN = 0.05, 0.1
"""Or the share of one class. Augmentation alone leaves classes of COCO up to 8% unserved."""
FEWEST_BOXES = 10
"""Fewer than this many gaining may be chance, or mislabelled."""
SIZEABLE_CLASS = 30


@dataclass(frozen=True)
class Shares:
    """Of boxes that are served."""

    overall: float
    by_class: F64
    boxes: I64
    """Annotated, by class."""
    class_gain: float
    """How much of a class must gain, for that to be clear."""

    @classmethod
    def of(cls, served: F64 | I64, seen: F64 | I64, annotated: I64, class_gain: float) -> "Shares":
        """From arrays of (classes, bands)."""
        by_class = served.sum(axis=1) / np.maximum(seen.sum(axis=1), 1e-9)
        return cls(float(served.sum() / seen.sum()), by_class, annotated.sum(axis=1), class_gain)


def helped(before: Shares, after: Shares, changes: int = 1) -> Indices:
    """The classes that clearly gain, the most first."""
    gains = after.by_class - before.by_class
    clear = (gains >= before.class_gain * changes) & (np.rint(gains * before.boxes) >= FEWEST_BOXES)
    order = np.argsort(-gains, kind="stable")
    return order[clear[order] & (np.count_nonzero(before.boxes) > 1)]


def harmed(before: Shares, after: Shares) -> Indices:
    """The sizeable classes that lose anything, and any that lose many boxes; the most first."""
    gains = after.by_class - before.by_class
    order = np.argsort(gains, kind="stable")
    counts = (before.boxes >= SIZEABLE_CLASS) | (np.rint(-gains * before.boxes) >= FEWEST_BOXES)
    return order[((gains < 0) & counts)[order]]


def harmless(before: Shares, after: Shares) -> bool:
    return after.overall >= before.overall and not harmed(before, after).size


def worthwhile(before: Shares, after: Shares, changes: int = 1) -> bool:
    """Each of the `changes` must earn its gain."""
    gain, total = after.overall - before.overall, before.boxes.sum()
    if gain >= OVERALL_GAIN * changes and round(gain * total) >= min(FEWEST_BOXES, total / 2):
        return True
    gained = (after.by_class - before.by_class) * before.boxes
    rescued = gained[helped(before, after, changes)].sum()
    return bool(gain > 0 and rescued > -gained[helped(after, before)].sum())
