"""The one rule for whether to change anchors. Every verdict comes from `should_replace`.

New anchors must serve clearly more boxes, overall or in one class, and must cost no class and no
band of sizes any. A closer fit alone does not count, since it has not reliably trained better.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from anchorsmith.arrays import F64, I64, Indices, Mask

OVERALL_GAIN = 0.01
"""The share of all boxes that must gain."""
CLASS_GAIN = 0.1
"""Or the share of one class. Augmentation alone leaves classes of COCO up to 8% unserved."""
FEWEST_BOXES = 10
"""Fewer than this many gaining may be chance, or mislabelled."""
SIZEABLE = 30
"""A class or a band of this many boxes is protected."""
BAND_LEEWAY = 0.005
"""The share that a band may still lose. Cropping leaves a few slivers of every size, and on WIDER
FACE two more anchors had to change only to keep 0.1% of the medium boxes."""

BY_BAND, BY_CLASS = 0, 1
"""The axis to sum over, for each way to divide the boxes."""


@dataclass(frozen=True)
class Coverage:
    """What some anchors do for the boxes. Arrays are (classes, bands), in annotated boxes."""

    annotated: I64
    seen: F64
    """What augmentation leaves of them."""
    served: F64
    assigned: F64
    """Those that get an anchor at all, however poor."""
    by_level: Mask | None = None
    """(levels, n): whether each level serves each training box."""

    @cached_property
    def overall(self) -> float:
        """The share of all boxes that are served."""
        return float(self.served.sum() / self.seen.sum())

    def shares(self, by: int) -> F64:
        """The share that is served of each class, or of each band."""
        return np.asarray(self.served.sum(axis=by) / np.maximum(self.seen.sum(axis=by), 1e-9))


def should_replace(before: Coverage, after: Coverage) -> bool:
    return is_worthwhile(before, after) and is_harmless(before, after)


def is_worthwhile(before: Coverage, after: Coverage, changes: int = 1) -> bool:
    """Each of the `changes` must earn its gain."""
    gain = after.overall - before.overall
    total = before.annotated.sum()
    if gain >= OVERALL_GAIN * changes and round(gain * total) >= min(FEWEST_BOXES, total / 2):
        return True
    _, gained = _gains(before, after, BY_CLASS)
    rescued = gained[helped_classes(before, after, changes)].sum()
    return bool(gain > 0 and rescued > -gained[helped_classes(after, before)].sum())


def is_harmless(before: Coverage, after: Coverage) -> bool:
    has_loser = any(harmed(before, after, by).size for by in (BY_CLASS, BY_BAND))
    return loses_none_overall(before, after) and not has_loser


def loses_none_overall(before: Coverage, after: Coverage) -> bool:
    return bool(after.overall >= before.overall and after.assigned.sum() >= before.assigned.sum())


def helped_classes(before: Coverage, after: Coverage, changes: int = 1) -> Indices:
    """The classes that clearly gain, the most first. A dataset's only class is not singled out."""
    gains, gained = _gains(before, after, BY_CLASS)
    is_clear: Mask = (gains >= CLASS_GAIN * changes) & (np.rint(gained) >= FEWEST_BOXES)
    is_clear &= np.count_nonzero(before.annotated.any(axis=BY_CLASS)) > 1
    order = np.argsort(-gains, kind="stable")
    return order[is_clear[order]]


def harmed(before: Coverage, after: Coverage, by: int) -> Indices:
    """The sizeable classes or bands that lose boxes, and any that lose many; the most first."""
    gains, gained = _gains(before, after, by)
    counts = (before.annotated.sum(axis=by) >= SIZEABLE) | (np.rint(-gained) >= FEWEST_BOXES)
    order = np.argsort(gains, kind="stable")
    return np.asarray(order[((gains < -BAND_LEEWAY * (by == BY_BAND)) & counts)[order]])


def _gains(before: Coverage, after: Coverage, by: int) -> tuple[F64, F64]:
    """What each class or band gains: as a share, and in annotated boxes."""
    gains = after.shares(by) - before.shares(by)
    return gains, gains * before.annotated.sum(axis=by)
