"""Describes a dataset without fitting anything."""

from dataclasses import replace

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F32
from anchorsmith.dataset.boxes import InputBoxes, boxes_of
from anchorsmith.dataset.summary import summarise
from anchorsmith.errors import printable
from anchorsmith.formats.splits import OTHER, UNSPLIT, in_order
from anchorsmith.tasks.base import Inputs, Searches, Solutions

PERCENTS = (0, 1, 5, 25, 50, 75, 95, 99, 100)


def searches(inputs: Inputs) -> Searches:
    return {}


def outcome(inputs: Inputs, solutions: Solutions) -> v1.Inspection:
    """A dataset that a fit would refuse is still described, with the refusal in `fault`."""
    reading, spec = inputs.reading(), inputs.spec
    boxes = boxes_of(reading, inputs.summary(), spec)
    inspection = describe(boxes)
    inspection.spec.CopyFrom(spec)
    if fault := inputs.fault():
        inspection.fault.MergeFrom(v1.Error(reason=fault.reason, message=fault.message))
    for name in in_order({name for part in reading.parts for name in part.splits} - {UNSPLIT}):
        parts = [part for part in reading.parts if name in part.splits]
        overview = replace(reading.overview, splits=[name], notes=[])
        inspection.splits.append(summarise(overview, parts, spec.problems))
        if name == OTHER and name not in reading.overview.splits:
            boxes_left = inspection.splits[-1].boxes
            inspection.dataset.notes.append(
                f"{boxes_left:,} more boxes, in no named split, are not used"
            )
    return inspection


def describe(boxes: InputBoxes) -> v1.Inspection:
    inspection = v1.Inspection(dataset=boxes.dataset)
    order = np.argsort(boxes.classes, kind="stable")
    ends = np.cumsum(np.bincount(boxes.classes, minlength=len(boxes.class_names)))
    for name, members in zip(boxes.class_names, np.split(order, ends), strict=False):
        if members.size:
            median = _percentiles(boxes.sizes[:, members], (50,))[0]
            inspection.classes.add(name=printable(name), boxes=len(members), median=median)
    inspection.classes.sort(key=lambda entry: -entry.boxes)

    if boxes.dataset.boxes:
        for percent, sides in zip(PERCENTS, _percentiles(boxes.sizes, PERCENTS), strict=True):
            inspection.spread.add(percent=percent, width=sides.width, height=sides.height)
    return inspection


def _percentiles(sizes: F32, percents: tuple[int, ...]) -> list[v1.Anchor]:
    rows = np.percentile(sizes, percents, axis=1).astype(np.float64).round(2).tolist()
    return [v1.Anchor(width=width, height=height) for width, height in rows]
