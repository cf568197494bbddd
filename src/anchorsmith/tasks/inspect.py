"""Describes a dataset without fitting anything."""

from dataclasses import replace

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F32, F64
from anchorsmith.dataset.boxes import InputBoxes, boxes_of
from anchorsmith.dataset.summary import summarise
from anchorsmith.errors import printable
from anchorsmith.formats.splits import OTHER, UNSPLIT, in_order
from anchorsmith.tasks.base import Inputs, Solutions

PERCENTS = (0, 1, 5, 25, 50, 75, 95, 99, 100)


def outcome(inputs: Inputs, solutions: Solutions) -> v1.Inspection:
    """A dataset that a fit would refuse is still described, with the refusal in `fault`."""
    reading = inputs.reading()
    spec = inputs.spec
    inspection = describe(boxes_of(reading, inputs.summary(), spec))
    inspection.spec.CopyFrom(spec)
    fault = inputs.fault()
    if fault:
        inspection.fault.CopyFrom(v1.Error(reason=fault.reason, message=fault.message))
    splits = {name for part in reading.parts for name in part.splits} - {UNSPLIT}
    for name in in_order(splits):
        parts = [part for part in reading.parts if name in part.splits]
        overview = replace(reading.overview, splits=[name], notes=[])
        summary = summarise(overview, parts, spec.problems)
        inspection.splits.append(summary)
        if name == OTHER and name not in reading.overview.splits:
            note = f"{summary.boxes:,} more boxes, in no named split, are not used"
            inspection.dataset.notes.append(note)
    return inspection


def describe(boxes: InputBoxes) -> v1.Inspection:
    """Returns the count and the median size of each class, and the spread of all sizes."""
    inspection = v1.Inspection(dataset=boxes.dataset)
    order = np.argsort(boxes.classes, kind="stable")
    members_by_class = np.split(order, np.cumsum(np.bincount(boxes.classes)))
    for name, members in zip(boxes.class_names, members_by_class, strict=False):
        if members.size:
            ((width, height),) = _percentiles(boxes.sizes[:, members], (50,))
            median = v1.Anchor(width=width, height=height)
            inspection.classes.add(name=printable(name), boxes=len(members), median=median)
    inspection.classes.sort(key=lambda entry: -entry.boxes)

    if boxes.dataset.boxes:
        spread = _percentiles(boxes.sizes, PERCENTS)
        for percent, (width, height) in zip(PERCENTS, spread, strict=True):
            inspection.spread.add(percent=percent, width=width, height=height)
    return inspection


def _percentiles(sizes: F32, percents: tuple[int, ...]) -> F64:
    """Returns a width and a height for each of the `percents`."""
    return np.asarray(np.percentile(sizes, percents, axis=1), float).round(2)
