"""Boxes that a trainer drops for their size. No anchor can help those."""

import math

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import Mask
from anchorsmith.dataset.boxes import InputBoxes
from anchorsmith.detectors.profiles import PROFILES
from anchorsmith.engine.gains import CLASS_GAIN, FEWEST_BOXES, OVERALL_GAIN
from anchorsmith.errors import printable


def too_small(boxes: InputBoxes, spec: v1.Spec) -> Mask:
    return np.asarray(boxes.sizes.min(axis=0) <= PROFILES[spec.detector].augmentation.smallest_px)


def notes_on_dropped(boxes: InputBoxes, spec: v1.Spec) -> list[str]:
    """A note, if they are as many as would be worth a change of anchors."""
    if not (spec.detector and (dropped := too_small(boxes, spec)).any()):
        return []
    subject = "these"
    concerned = np.ones_like(dropped)
    if dropped.mean() < OVERALL_GAIN:
        counts = np.bincount(boxes.classes, dropped)
        shares = counts / np.bincount(boxes.classes).clip(1) * (counts >= FEWEST_BOXES)
        if shares.max() < CLASS_GAIN:
            return []
        subject = f"the class {printable(boxes.class_names[shares.argmax()])}"
        concerned = boxes.classes == shares.argmax()
    smallest = PROFILES[spec.detector].augmentation.smallest_px
    note = (
        f"{spec.detector} drops boxes with a side of {smallest:g} px or less: "
        f"{dropped[concerned].mean():.1%} of {subject}."
    )
    if spec.HasField("size"):
        short_sides = boxes.sizes.min(axis=0)[concerned]
        factor = smallest / float(np.quantile(short_sides, 0.01, method="lower"))
        sides = [math.floor(n * factor / 32 + 1) * 32 for n in (spec.size.width, spec.size.height)]
        size = "x".join(map(str, dict.fromkeys(sides)))
        note += f" --size {size}, or tiles at that scale, would keep 99% of them."
    return [note]
