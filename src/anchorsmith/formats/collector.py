"""Builds `Labels` one box at a time, for formats that are not laid out in columns."""

from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np

from anchorsmith.arrays import Indices
from anchorsmith.environment import load
from anchorsmith.formats.labels import BoxLayout, Floats, Images, Labels, to_numbers
from anchorsmith.formats.skips import Skip
from anchorsmith.storage.limits import Limits

BOXES_A_FLUSH = 8192
WIDER = {"B": "i", "h": "f", "f": "d"}


class Places(dict[Any, int]):
    """Gives each new key the next place."""

    def __missing__(self, key: Any) -> int:
        return self.setdefault(key, len(self))


class Column:
    """Numbers that are added a block at a time, in the narrowest type that loses nothing."""

    def __init__(self, code: str) -> None:
        self._values: array[Any] = array(code)

    def extend(self, block: Any) -> None:
        with np.errstate(all="ignore"):
            narrow = np.asarray(block).astype(code := self._values.typecode)
        if code in WIDER and not np.array_equal(narrow, block, equal_nan=True):
            self._values = array(WIDER[code], self._values)
            self.extend(block)
        else:
            self._values.frombytes(narrow.tobytes())

    def whole(self) -> Any:
        return np.frombuffer(self._values, self._values.typecode)


class BoxColumns:
    """What `Labels` has for each box. Too many boxes are refused as they come."""

    def __init__(self) -> None:
        self.class_places, self._count, self._limits = Places(), 0, load(Limits)
        self._columns = [Column(code) for code in "hiBiBB"]

    def extend(
        self,
        values: Floats,
        image: Indices,
        classes: Indices,
        lines: Indices,
        skips: Indices,
        difficult: Any,
    ) -> None:
        self._count += len(image)
        self._limits.check("max_boxes", self._count, "the number of boxes")
        for column, block in zip(
            self._columns, (values, image, classes, lines, skips, difficult), strict=True
        ):
            column.extend(block)

    def labels(self, images: Images, normalized: bool, layouts: tuple[BoxLayout, ...]) -> Labels:
        values, image, classes, lines, skips, difficult = (each.whole() for each in self._columns)
        names = list(self.class_places)
        return Labels(
            images,
            image,
            values.reshape(-1, 4),
            normalized,
            names,
            classes,
            lines,
            skips,
            difficult.view(bool),
            layouts,
        )


class Collector:
    """Coordinates may be anything that a file holds; what is not a number costs its box alone."""

    def __init__(self) -> None:
        self._files: array[int] = array("i")
        self._names: list[str] = []
        self._splits: list[str] = []
        self._sizes, self._columns = Column("f"), BoxColumns()
        self._new_sizes: list[Any] = []
        self._new_boxes: list[int] = []
        self._new_values: list[Any] = []

    def image(
        self, name: Any = "", width: Any = 0, height: Any = 0, *, file: int = 0, split: str = ""
    ) -> int:
        self._files.append(file)
        self._names.append(str(name))
        self._splits.append(split)
        self._new_sizes += width, height
        return len(self._files) - 1

    def box(
        self,
        image: int,
        label: Any,
        values: Any,
        line: int | None = 0,
        skip: Skip = Skip.KEPT,
        difficult: bool = False,
    ) -> None:
        """`values` should be four numbers."""
        if not isinstance(values, list | tuple) or len(values) != 4:
            values, skip = [None] * 4, skip or Skip.MALFORMED
        self._new_boxes += (
            image,
            self._columns.class_places[str(label).strip()],
            line or 0,
            skip,
            difficult,
        )
        self._new_values += values
        if len(self._new_values) >= 4 * BOXES_A_FLUSH:
            self._flush()

    def skip(self, image: int, reason: Skip, line: int | None = 0) -> None:
        self.box(image, "", None, line, reason)

    def labels(
        self,
        *,
        named: bool = True,
        normalized: bool = False,
        layouts: tuple[BoxLayout, ...] = (),
        texts: Sequence[bytes] = (),
    ) -> Labels:
        self._flush()
        sizes, names = self._sizes.whole().reshape(-1, 2), self._names if named else ()
        images = Images(np.array(self._files), sizes, names, self._splits)
        labels = self._columns.labels(images, normalized, layouts)
        labels.texts = texts
        return labels

    def _flush(self) -> None:
        self._sizes.extend(to_numbers(self._new_sizes))
        others = np.fromiter(self._new_boxes, np.int32, len(self._new_boxes)).reshape(-1, 5).T
        self._columns.extend(to_numbers(self._new_values), *others)
        self._new_sizes, self._new_boxes, self._new_values = [], [], []
