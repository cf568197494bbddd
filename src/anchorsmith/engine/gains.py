"""The one rule for whether to change anchors. Every verdict comes from `should_replace`.

A change must be *worthwhile*: the new anchors serve clearly more boxes, overall or in one class. It
must also be *harmless*: no sizeable class or band of sizes loses boxes. A closer fit alone does
not count, since it has not reliably trained better.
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

# Counts have a row for each class and a column for each band. So `counts.sum(BY_CLASS)` adds up the
# columns, and gives one number for each class.
BY_BAND = 0
BY_CLASS = 1


@dataclass(frozen=True)
class Coverage:
    """What some anchors do for the boxes. The counts are (classes, bands), in annotated boxes."""

    annotated: I64
    seen: F64
    """What augmentation leaves of them."""
    served: F64
    assigned: F64
    """Those that get an anchor at all, however poor."""
    by_level: Mask
    """(levels, training boxes): whether that level serves that box. Empty with no detector."""

    @cached_property
    def recall(self) -> float:
        """The share of all the boxes seen that are served."""
        return float(self.served.sum() / self.seen.sum())

    @cached_property
    def is_served(self) -> Mask:
        """For each training box."""
        return np.asarray(self.by_level.any(axis=0))

    def recalls(self, by: int) -> F64:
        """The share that is served of each class, or of each band."""
        shares: F64 = self.served.sum(by) / np.maximum(self.seen.sum(by), 1e-9)
        return shares


def should_replace(before: Coverage, after: Coverage) -> bool:
    return is_worthwhile(before, after) and is_harmless(before, after)


def is_worthwhile(before: Coverage, after: Coverage, changes: int = 1) -> bool:
    """Several `changes` must gain that many times as much."""
    gain = after.recall - before.recall
    boxes = before.annotated.sum()
    if gain >= OVERALL_GAIN * changes and round(gain * boxes) >= min(FEWEST_BOXES, boxes / 2):
        return True
    # Otherwise, the classes that clearly gain must outweigh those that clearly lose.
    _, boxes_gained = _gains(before, after, BY_CLASS)
    won = boxes_gained[helped_classes(before, after, changes)].sum()
    lost = -boxes_gained[helped_classes(after, before)].sum()
    return bool(gain > 0 and won > lost)


def is_harmless(before: Coverage, after: Coverage) -> bool:
    has_loser = any(harmed(before, after, by).size for by in (BY_CLASS, BY_BAND))
    return loses_none_overall(before, after) and not has_loser


def loses_none_overall(before: Coverage, after: Coverage) -> bool:
    return bool(after.recall >= before.recall and after.assigned.sum() >= before.assigned.sum())


def helped_classes(before: Coverage, after: Coverage, changes: int = 1) -> Indices:
    """Returns the classes that clearly gain, the most first."""
    recall_gained, boxes_gained = _gains(before, after, BY_CLASS)
    is_helped = (recall_gained >= CLASS_GAIN * changes) & (np.rint(boxes_gained) >= FEWEST_BOXES)
    # A dataset's only class is not singled out.
    is_helped &= np.count_nonzero(before.annotated.any(BY_CLASS)) > 1
    return _ranked(is_helped, -recall_gained)


def harmed(before: Coverage, after: Coverage, by: int) -> Indices:
    """Returns the sizeable classes or bands that lose, and any that lose many; the most first."""
    recall_gained, boxes_gained = _gains(before, after, by)
    leeway = BAND_LEEWAY if by == BY_BAND else 0
    matters = (before.annotated.sum(by) >= SIZEABLE) | (np.rint(-boxes_gained) >= FEWEST_BOXES)
    return _ranked(matters & (recall_gained < -leeway), recall_gained)


def _gains(before: Coverage, after: Coverage, by: int) -> tuple[F64, F64]:
    """Returns what each class or band gains: in recall, and in annotated boxes."""
    recall_gained = after.recalls(by) - before.recalls(by)
    return recall_gained, recall_gained * before.annotated.sum(by)


def _ranked(is_listed: Mask, keys: F64) -> Indices:
    """Returns the listed places, by rising key."""
    order = np.argsort(keys, kind="stable")
    return order[is_listed[order]]
