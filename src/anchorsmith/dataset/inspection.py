"""Describes a dataset without fitting anything."""

from dataclasses import replace

import numpy as np

from anchorsmith import v1
from anchorsmith.arrays import F32
from anchorsmith.dataset.layout import UNSPLIT
from anchorsmith.dataset.part import Reading
from anchorsmith.dataset.sample import Sample, sample_of, usable_sample
from anchorsmith.dataset.splits import in_order
from anchorsmith.dataset.summary import summarise
from anchorsmith.errors import InputError, Reason, printable

PERCENTS = (0, 1, 5, 25, 50, 75, 95, 99, 100)


def describe(reading: Reading, spec: v1.Spec) -> v1.Inspection:
    """A dataset that a fit would refuse is still described, with the refusal in `fault`."""
    inspection = v1.Inspection(spec=spec)
    try:
        sample = usable_sample(reading, spec)
    except InputError as error:
        if error.reason == Reason.LIMIT_EXCEEDED:
            raise
        inspection.fault.MergeFrom(v1.Error(reason=error.reason, message=error.message))
        sample = sample_of(reading, spec)
    inspection.dataset.CopyFrom(sample.dataset)

    for name in in_order({name for part in reading.parts for name in part.splits} - {UNSPLIT}):
        parts = [part for part in reading.parts if name in part.splits]
        overview = replace(reading.overview, splits=[name], notes=[])
        inspection.splits.append(summarise(overview, parts, spec.problems))

    add_sizes(inspection, sample)
    return inspection


def add_sizes(inspection: v1.Inspection, sample: Sample) -> None:
    order = np.argsort(sample.classes, kind="stable")
    ends = np.cumsum(np.bincount(sample.classes, minlength=len(sample.class_names)))
    for name, members in zip(sample.class_names, np.split(order, ends), strict=False):
        if members.size:
            median = _percentiles(sample.sizes[:, members], (50,))[0]
            inspection.classes.add(name=printable(name), boxes=len(members), median=median)
    inspection.classes.sort(key=lambda entry: -entry.boxes)

    if sample.dataset.boxes:
        for percent, sides in zip(PERCENTS, _percentiles(sample.sizes, PERCENTS), strict=True):
            inspection.spread.add(percent=percent, width=sides.width, height=sides.height)


def _percentiles(sizes: F32, percents: tuple[int, ...]) -> list[v1.Anchor]:
    rows = np.percentile(sizes, percents, axis=1).astype(np.float64).round(2).tolist()
    return [v1.Anchor(width=width, height=height) for width, height in rows]
