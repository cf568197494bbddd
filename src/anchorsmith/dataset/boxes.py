"""The boxes of a whole dataset, resized and ready for the engine."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from anchorsmith import v1
from anchorsmith.arrays import F32, U16, Indices, Mask, any_in_row
from anchorsmith.dataset import choice, digest, resize
from anchorsmith.dataset.faults import check_usable
from anchorsmith.dataset.part import PartBoxes, Reading, unpack_names
from anchorsmith.errors import InputError, Reason, invalid, printable
from anchorsmith.formats.labels import skips_where
from anchorsmith.formats.skips import Skip
from anchorsmith.storage.limits import check_box_count


@dataclass(frozen=True)
class InputBoxes:
    sizes: F32
    """(2, boxes): widths and heights in input pixels."""
    classes: Indices
    class_names: list[str]
    """Sorted."""
    dataset: v1.Dataset
    frames: U16 | None = None
    """(2, boxes): the size of each box's image, in input pixels. Only a detector needs them."""
    parts: list[PartBoxes] = field(default_factory=list)
    """What the boxes were gathered from. An array of sizes has none."""
    kept: Indices | None = None
    """For a subset: each box's place among all those of the parts."""

    def subset(self, places: Indices) -> "InputBoxes":
        return replace(
            self,
            sizes=self.sizes.take(places, axis=1),
            classes=self.classes[places],
            frames=None if self.frames is None else self.frames.take(places, axis=1),
            kept=places,
        )

    def origins(self, places: list[int]) -> Iterator[tuple[str, int]]:
        """Yields the image or file that each of these boxes is from, and its line if known."""
        starts = np.cumsum([0, *(len(boxes.image) for boxes in self.parts)])
        names_in = cache(unpack_names)
        for box in places if self.kept is None else self.kept[places]:
            if not self.parts:
                yield "", 0
                continue
            part = np.searchsorted(starts, box, "right") - 1
            boxes = self.parts[part]
            row = box - starts[part]
            name = names_in(boxes.packed_names)[boxes.image[row]]
            yield printable(name), 0 if boxes.lines is None else int(boxes.lines[row])

    def images(self) -> Indices:
        """Returns a number for each box's image."""
        numbers = []
        start = np.int64()
        for boxes in self.parts:
            numbers.append(boxes.image + start)
            start += boxes.image_sizes.shape[1]
        images: Indices = np.concatenate(numbers)
        return images if self.kept is None else images[self.kept]


def boxes_of(reading: Reading, summary: v1.Dataset, spec: v1.Spec) -> InputBoxes:
    """Gathers and resizes the boxes of the chosen splits."""
    count = summary.boxes
    check_box_count(count)
    parts = [part.boxes for part in reading.chosen() if part.boxes]
    names = sorted({name for boxes in parts for name in boxes.class_names})
    class_by_name = {name: place for place, name in enumerate(names)}

    sizes = np.empty((2, count), np.float32)
    classes = np.empty(count, np.min_scalar_type(len(names)))
    frames = np.empty((2, count), np.uint16) if spec.detector else None
    start = 0
    for boxes in parts:
        span = slice(start, start + len(boxes.image))
        start = span.stop
        sizes[:, span] = boxes.input_px(spec)
        own_classes = np.array(list(map(class_by_name.get, boxes.class_names)), classes.dtype)
        classes[span] = own_classes[boxes.classes]
        if frames is not None:
            frames[:, span] = resize.frames_px(boxes.image_sizes, spec).take(boxes.image, axis=1)

    dataset = v1.Dataset()
    dataset.CopyFrom(summary)
    return _trimmed(InputBoxes(sizes, classes, names, dataset, frames, parts), spec)


def from_array(values: ArrayLike, spec: v1.Spec) -> InputBoxes:
    """`values` is (boxes, 2): widths and heights, already in input pixels."""
    rows = _checked_array(values, spec)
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
            places = np.flatnonzero(skips == skip)
            if places.size:
                dataset.skipped[skip.reason] = len(places)
            for place in places[: spec.problems]:
                dataset.problems.add(reason=skip.reason, file=f"row {place}")
        rows = rows[skips == Skip.KEPT]
    count = dataset.boxes = len(rows)
    check_usable(dataset, dataset.problems, "the array", spec.max_faults)

    # With no images to go by, each box's image is taken to fill the input.
    frames = None
    if spec.detector:
        frames = np.repeat(resize.as_frames(resize.as_column(spec.size)), count, axis=1)
    sizes = np.ascontiguousarray(rows.T)
    return _trimmed(InputBoxes(sizes, np.zeros(count, np.uint8), [""], dataset, frames), spec)


def _checked_array(values: ArrayLike, spec: v1.Spec) -> F32:
    try:
        rows = np.asarray(values, np.float32)
    except (TypeError, ValueError) as error:
        raise invalid(f"the source is neither a path nor an array of numbers: {error}") from None
    if not rows.size:
        raise InputError(Reason.NO_BOXES, "no boxes: the array is empty")
    if rows.shape[1:] != (2,):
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
    check_box_count(len(rows))
    return rows


def _trimmed(boxes: InputBoxes, spec: v1.Spec) -> InputBoxes:
    """Applies `--trim`. Outliers are known only once all the boxes are together."""
    dataset = boxes.dataset
    if not spec.trim or not dataset.boxes:
        return boxes
    is_outlier = choice.outliers(boxes.sizes, spec.trim)
    places = np.flatnonzero(is_outlier)
    reason = Skip.OUTLIER.reason
    if places.size:
        dataset.skipped[reason] = len(places)
        dataset.boxes -= len(places)
    listed = places[: spec.problems].tolist()
    for place, (file, line) in zip(listed, boxes.origins(listed), strict=True):
        detail = "{:.2f} x {:.2f} px".format(*boxes.sizes[:, place])
        dataset.problems.add(reason=reason, file=file, line=line, detail=detail)
    return boxes.subset(np.flatnonzero(~is_outlier))
