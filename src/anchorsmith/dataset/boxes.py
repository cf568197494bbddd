"""The boxes of a whole dataset, resized and ready for the engine."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from anchorsmith import v1
from anchorsmith.arrays import F32, U16, Indices, Mask, any_in_row
from anchorsmith.dataset import choice, digest
from anchorsmith.dataset.faults import check_usable
from anchorsmith.dataset.part import Origins, PartBoxes, Reading
from anchorsmith.dataset.resize import frames_px
from anchorsmith.environment import load
from anchorsmith.errors import InputError, Reason, invalid, printable
from anchorsmith.formats.labels import skips_where
from anchorsmith.formats.skips import Skip
from anchorsmith.storage.limits import Limits


@dataclass(frozen=True)
class InputBoxes:
    sizes: F32
    """(2, n) in input pixels."""
    classes: Indices
    class_names: list[str]
    """Sorted."""
    dataset: v1.Dataset
    batches: list[tuple[PartBoxes, Origins]] = field(default_factory=list)
    kept: Indices | None = None
    """After trimming: each box's place among those of the batches."""
    frames: U16 | None = None
    """(2, n): the size of each box's image, in input pixels. Only a detector needs them."""

    def subset(self, places: Indices) -> "InputBoxes":
        frames = None if self.frames is None else self.frames.take(places, axis=1)
        sizes, classes = self.sizes.take(places, axis=1), self.classes[places]
        return replace(self, sizes=sizes, classes=classes, frames=frames, kept=places)

    def origins(self, places: list[int]) -> Iterator[tuple[str, int]]:
        """The image or file that each of these boxes is from, and its line if that was kept."""
        starts = np.cumsum([0, *(len(batch.image) for batch, _ in self.batches)])
        names = cache(lambda place: self.batches[place][1].names())
        for box in places if self.kept is None else self.kept[places].tolist():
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


def boxes_of(reading: Reading, summary: v1.Dataset, spec: v1.Spec) -> InputBoxes:
    parts, dataset = reading.chosen(), v1.Dataset()
    dataset.CopyFrom(summary)
    load(Limits).check("max_boxes", dataset.boxes, "the number of boxes")
    batches = [(part.boxes, part.origins) for part in parts if part.boxes]
    names = sorted({name for batch, _ in batches for name in batch.class_names})
    places = {name: place for place, name in enumerate(names)}
    sizes = np.empty((2, dataset.boxes), np.float32)
    classes = np.empty(dataset.boxes, np.min_scalar_type(len(names)))
    frames = np.empty((2, dataset.boxes), np.uint16) if spec.detector else None
    start = 0
    for batch, _ in batches:
        span = slice(start, start := start + len(batch.image))
        sizes[:, span] = batch.input_px(spec)
        if frames is not None:
            frames[:, span] = frames_px(batch.image_sizes, spec).take(batch.image, axis=1)
        classes[span] = np.array([places[n] for n in batch.class_names], classes.dtype)[
            batch.classes
        ]
    return _trimmed(InputBoxes(sizes, classes, names, dataset, batches, frames=frames), spec)


def from_array(values: ArrayLike, spec: v1.Spec) -> InputBoxes:
    """`values` is (n, 2): widths and heights, already in input pixels."""
    try:
        rows = np.asarray(values, np.float32)
    except (TypeError, ValueError) as error:
        raise invalid(f"the source is neither a path nor an array of numbers: {error}") from None
    if not rows.size:
        raise InputError(Reason.NO_BOXES, "no boxes: the array is empty")
    if rows.ndim != 2 or rows.shape[1] != 2:
        raise invalid(f"the array must have the shape (n, 2), width and height, not {rows.shape}")
    if rows.min() < 1 and np.count_nonzero((rows > 0) & (rows <= 1)) > 0.9 * (rows > 0).sum():
        raise invalid(
            "the array looks like fractions of an image, and must be in pixels of the input; "
            "multiply each width and height by those of its image as the network sees it"
        )
    if spec.classes or spec.exclude_classes:
        raise invalid("an array of sizes has no classes to choose from")
    if spec.HasField("tile"):
        raise invalid("an array of sizes has no images to cut into tiles")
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
    check_usable(dataset, dataset.problems, "the array", False, spec.max_faults)
    # With no images to go by, each is taken to fill the input.
    whole = np.array([[spec.size.width], [spec.size.height]]).clip(1, 60_000).astype(np.uint16)
    frames = np.repeat(whole, len(rows), axis=1) if spec.detector else None
    boxes = InputBoxes(
        np.ascontiguousarray(rows.T), np.zeros(len(rows), np.uint8), [""], dataset, frames=frames
    )
    return _trimmed(boxes, spec)


def _trimmed(boxes: InputBoxes, spec: v1.Spec) -> InputBoxes:
    """Outliers are known only once all the boxes are together."""
    if not spec.trim or not boxes.dataset.boxes:
        return boxes
    out = choice.outliers(boxes.sizes, spec.trim)
    places = np.flatnonzero(out)
    if places.size:
        boxes.dataset.skipped[Skip.OUTLIER.reason] = len(places)
        boxes.dataset.boxes -= len(places)
    listed = places[: spec.problems].tolist()
    for place, (file, line) in zip(listed, boxes.origins(listed), strict=True):
        detail = "{:.2f} x {:.2f} px".format(*boxes.sizes[:, place])
        boxes.dataset.problems.add(reason=Skip.OUTLIER.reason, file=file, line=line, detail=detail)
    return boxes.subset(np.flatnonzero(~out))
