"""The boxes of a whole dataset, resized and ready for the engine."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from anchorsmith import v1
from anchorsmith.arrays import F32, any_in_row
from anchorsmith.dataset import digest
from anchorsmith.dataset.part import Part
from anchorsmith.dataset.plan import Overview
from anchorsmith.dataset.summary import check_distinct, check_usable, summarise
from anchorsmith.errors import InputError, Reason, invalid
from anchorsmith.formats.labels import skips_where
from anchorsmith.settings import Limits, load
from anchorsmith.skips import Skip


@dataclass(frozen=True)
class Sample:
    sizes: F32
    """(2, n) in input pixels."""
    dataset: v1.Dataset


def from_parts(overview: Overview, parts: list[Part], spec: v1.Spec) -> Sample:
    check_distinct(parts)
    check_usable(summarise(overview, parts, 1), overview.source)
    dataset = summarise(overview, parts, spec.problems)
    load(Limits).check("max_boxes", dataset.boxes, "the number of boxes")
    sizes = np.empty((2, dataset.boxes), np.float32)
    start = 0
    for boxes in filter(None, (part.boxes for part in parts)):
        sizes[:, start : (start := start + len(boxes.image))] = boxes.input_px(spec)
    return Sample(sizes, dataset)


def from_array(values: ArrayLike) -> Sample:
    """`values` is (n, 2): widths and heights, already in input pixels."""
    try:
        rows = np.asarray(values, np.float32)
    except (TypeError, ValueError) as error:
        raise invalid(f"the source is neither a path nor an array of numbers: {error}") from None
    if not rows.size:
        raise InputError(Reason.NO_BOXES, "no boxes: the array is empty")
    if rows.ndim != 2 or rows.shape[1] != 2:
        raise invalid(f"the array must have the shape (n, 2), width and height, not {rows.shape}")
    load(Limits).check("max_boxes", len(rows), "the number of boxes")

    dataset = v1.Dataset(format="array", digest=digest.to_hex([digest.digest_of_sizes(rows)]))
    if not (rows.min() > 0 and rows.max() < 1e12):
        cases = (
            (Skip.NOT_A_NUMBER, any_in_row(~(np.abs(rows) < 1e12))),
            (Skip.NO_AREA, any_in_row(rows <= 0)),
        )
        skips = skips_where(len(rows), cases)
        for skip, _ in cases:
            if (places := np.flatnonzero(skips == skip)).size:
                dataset.skipped[skip.reason] = len(places)
                dataset.problems.add(reason=skip.reason, file=f"row {places[0]}")
        rows = rows[skips == Skip.KEPT]
    dataset.boxes = len(rows)
    check_usable(dataset, "the array")
    return Sample(np.ascontiguousarray(rows.T), dataset)
