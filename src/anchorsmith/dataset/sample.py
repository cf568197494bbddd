"""The boxes of a whole dataset, resized and ready for the engine."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from anchorsmith import v1
from anchorsmith.arrays import F32, Indices, Mask, any_in_row
from anchorsmith.dataset import choice, digest
from anchorsmith.dataset.part import Boxes, Origins, Reading
from anchorsmith.dataset.summary import (
    check_classes,
    check_distinct,
    check_overhang,
    check_usable,
    summarise,
)
from anchorsmith.errors import InputError, Reason, invalid, printable
from anchorsmith.formats.labels import skips_where
from anchorsmith.settings import Limits, load
from anchorsmith.skips import Skip


@dataclass(frozen=True)
class Sample:
    sizes: F32
    """(2, n) in input pixels."""
    classes: Indices
    class_names: list[str]
    """Sorted."""
    dataset: v1.Dataset
    batches: list[tuple[Boxes, Origins]] = field(default_factory=list)
    kept: Indices | None = None
    """After trimming: each box's place among those of the batches."""

    def origins(self, boxes: list[int]) -> Iterator[tuple[str, int]]:
        """The image or file that each of these boxes is from, and its line if that was kept."""
        starts = np.cumsum([0, *(len(batch.image) for batch, _ in self.batches)])
        names = cache(lambda place: self.batches[place][1].names())
        for box in boxes if self.kept is None else self.kept[boxes].tolist():
            if not self.batches:
                yield "", 0
                continue
            place = int(np.searchsorted(starts, box, "right")) - 1
            (batch, origins), row = self.batches[place], box - starts[place]
            line = 0 if origins.lines is None else int(origins.lines[row])
            yield printable(names(place)[batch.image[row]]), line

    def images(self) -> Indices:
        """A number for each box's image."""
        starts = np.cumsum([0, *(batch.image_sizes.shape[1] for batch, _ in self.batches)])
        images = np.concatenate(
            [b.image + at for (b, _), at in zip(self.batches, starts, strict=False)]
        )
        return images if self.kept is None else images[self.kept]


def usable_sample(reading: Reading, spec: v1.Spec) -> Sample:
    """Raises `InputError`, naming the main cause, unless anchors can be fitted to the dataset."""
    overview, parts = reading.overview, reading.chosen()
    check_distinct(parts)
    normalized = any(part.boxes.normalized for part in parts if part.boxes)
    check_classes(parts, spec, overview.class_ids)
    dataset = summarise(overview, parts, 1)
    check_usable(dataset, overview.source, normalized)
    check_overhang(dataset, parts)
    return sample_of(reading, spec)


def sample_of(reading: Reading, spec: v1.Spec) -> Sample:
    parts = reading.chosen()
    dataset = summarise(reading.overview, parts, spec.problems)
    load(Limits).check("max_boxes", dataset.boxes, "the number of boxes")
    batches = [(part.boxes, part.origins) for part in parts if part.boxes]
    names = sorted({name for boxes, _ in batches for name in boxes.class_names})
    places = {name: place for place, name in enumerate(names)}
    sizes = np.empty((2, dataset.boxes), np.float32)
    classes = np.empty(dataset.boxes, np.min_scalar_type(len(names)))
    start = 0
    for boxes, _ in batches:
        span = slice(start, start := start + len(boxes.image))
        sizes[:, span] = boxes.input_px(spec)
        classes[span] = np.array([places[n] for n in boxes.class_names], classes.dtype)[
            boxes.classes
        ]
    return _trimmed(Sample(sizes, classes, names, dataset, batches), spec)


def from_array(values: ArrayLike, spec: v1.Spec) -> Sample:
    """`values` is (n, 2): widths and heights, already in input pixels."""
    try:
        rows = np.asarray(values, np.float32)
    except (TypeError, ValueError) as error:
        raise invalid(f"the source is neither a path nor an array of numbers: {error}") from None
    if not rows.size:
        raise InputError(Reason.NO_BOXES, "no boxes: the array is empty")
    if rows.ndim != 2 or rows.shape[1] != 2:
        raise invalid(f"the array must have the shape (n, 2), width and height, not {rows.shape}")
    if spec.classes or spec.exclude_classes:
        raise invalid("an array of sizes has no classes to choose from")
    load(Limits).check("max_boxes", len(rows), "the number of boxes")

    dataset = v1.Dataset(format="array", digest=digest.to_hex([digest.digest_of_sizes(rows)]))
    cases: list[tuple[Skip, Mask]] = []
    if not (rows.min() > 0 and rows.max() < 1e12):
        cases.append((Skip.NOT_A_NUMBER, any_in_row(~(np.abs(rows) < 1e12))))
        cases.append((Skip.NO_AREA, any_in_row(rows <= 0)))
    if spec.min_size or spec.max_size:
        cases += choice.by_size(rows.T, spec)
    if cases:
        skips = skips_where(len(rows), cases)
        for skip, _ in cases:
            if (places := np.flatnonzero(skips == skip)).size:
                dataset.skipped[skip.reason] = len(places)
                for place in places[: spec.problems].tolist():
                    dataset.problems.add(reason=skip.reason, file=f"row {place}")
        rows = rows[skips == Skip.KEPT]
    dataset.boxes = len(rows)
    check_usable(dataset, "the array", normalized=False)
    sample = Sample(np.ascontiguousarray(rows.T), np.zeros(len(rows), np.uint8), [""], dataset)
    return _trimmed(sample, spec)


def _trimmed(sample: Sample, spec: v1.Spec) -> Sample:
    """Outliers are known only once all the boxes are together."""
    if not spec.trim or not sample.dataset.boxes:
        return sample
    out = choice.outliers(sample.sizes, spec.trim)
    places = np.flatnonzero(out)
    if places.size:
        sample.dataset.skipped[Skip.OUTLIER.reason] = len(places)
        sample.dataset.boxes -= len(places)
    listed = places[: spec.problems].tolist()
    for place, (file, line) in zip(listed, sample.origins(listed), strict=True):
        detail = "{:.2f} x {:.2f} px".format(*sample.sizes[:, place])
        sample.dataset.problems.add(reason=Skip.OUTLIER.reason, file=file, line=line, detail=detail)
    sizes, classes = sample.sizes.compress(~out, axis=1), sample.classes[~out]
    return replace(sample, sizes=sizes, classes=classes, kept=np.flatnonzero(~out))
