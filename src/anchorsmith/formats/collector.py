"""Builds `Labels` a box at a time, for the formats that are not laid out in columns."""

from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np

from anchorsmith.formats.labels import BoxLayout, Images, Labels, Numbering, to_numbers
from anchorsmith.formats.skips import Skip
from anchorsmith.storage.limits import check_box_count

BOXES_A_FLUSH = 8192
WIDER_TYPE = {"B": "i", "h": "f", "f": "d"}


class GrowingArray:
    """Numbers that are added a block at a time, in the narrowest type that loses nothing.

    Whole pixels then take a quarter of the memory of doubles.
    """

    def __init__(self, typecode: str) -> None:
        self._values: array[Any] = array(typecode)

    def extend(self, block: Any) -> None:
        typecode = self._values.typecode
        with np.errstate(all="ignore"):
            narrow = block.astype(typecode)
        if typecode in WIDER_TYPE and not np.array_equal(narrow, block, equal_nan=True):
            self._values = array(WIDER_TYPE[typecode], self._values)
            self.extend(block)
        else:
            self._values.frombytes(narrow.tobytes())

    def whole(self) -> Any:
        return np.frombuffer(self._values, self._values.typecode)


class BoxColumns:
    """The arrays of `Labels`, as they grow. Too many boxes are refused as they come."""

    def __init__(self) -> None:
        self.classes = Numbering()
        self._count = 0
        self._columns = list(map(GrowingArray, "hiBiBB"))

    def extend(self, *blocks: Any) -> None:
        """Takes some boxes' coordinates, images, classes, lines, skips and `difficult` flags."""
        self._count += len(blocks[1])
        check_box_count(self._count)
        for column, block in zip(self._columns, blocks, strict=True):
            column.extend(block)

    def labels(self, images: Images, normalized: bool, layouts: tuple[BoxLayout, ...]) -> Labels:
        coordinates, image, classes, lines, skips, difficult = map(
            GrowingArray.whole, self._columns
        )
        return Labels(
            images=images,
            image=image,
            corners=coordinates.reshape(-1, 4),
            normalized=normalized,
            class_names=list(self.classes),
            classes=classes,
            lines=lines,
            skips=skips,
            difficult=difficult.view(bool),
            layouts=layouts,
        )


class Collector:
    """Call `image` for each image, `box` or `skip` for each of its objects, and then `labels`.

    Sizes and coordinates may be anything that a file holds. One that is no number costs only its
    own box.
    """

    def __init__(self) -> None:
        self._files = array("i")
        self._names: list[str] = []
        self._splits: list[str] = []
        self._sizes = GrowingArray("f")
        self._columns = BoxColumns()
        # These wait as Python objects until there are enough to convert at once.
        self._new_sizes: list[Any] = []
        self._new_details: list[int] = []
        self._new_coordinates: list[Any] = []

    def image(
        self, name: Any = "", width: Any = 0, height: Any = 0, *, file: int = 0, split: str = ""
    ) -> int:
        """Adds an image, even if its name has come before, and returns its number.

        A per-image format gives its `file`, and no name.
        """
        self._files.append(file)
        self._names.append(str(name))
        self._splits.append(split)
        self._new_sizes += width, height
        return len(self._files) - 1

    def box(
        self,
        image: int,
        label: Any,
        coordinates: Any,
        line: int | None = 0,
        skip: Skip = Skip.KEPT,
        difficult: bool = False,
    ) -> None:
        """`coordinates` are left, top, right and bottom, unless `labels` says otherwise.

        They may be numbers or text. Anything but a list of four makes the box malformed.
        """
        if not isinstance(coordinates, list | tuple) or len(coordinates) != 4:
            coordinates = [None] * 4
            skip = skip or Skip.MALFORMED
        class_number = self._columns.classes[str(label).strip()]
        self._new_details += image, class_number, line or 0, skip, difficult
        self._new_coordinates += coordinates
        if len(self._new_coordinates) >= 4 * BOXES_A_FLUSH:
            self._flush()

    def skip(self, image: int, reason: Skip, line: int | None = 0) -> None:
        """Counts an object that gives no box."""
        self.box(image, "", None, line, reason)

    def labels(
        self,
        *,
        normalized: bool = False,
        layouts: tuple[BoxLayout, ...] = (),
        texts: Sequence[bytes] = (),
    ) -> Labels:
        """Returns all that was collected.

        `normalized` says that the coordinates are fractions of the image, and not pixels. `layouts`
        is for coordinates that come straight from the file: the format's own, such as ("xywh",),
        or several if it leaves that open. `--box-layout` can then overrule it. `texts` are the
        files' bytes, from which a faulty row is quoted.
        """
        self._flush()
        images = Images(
            files=np.array(self._files),
            sizes=self._sizes.whole().reshape(-1, 2),
            names=self._names if any(self._names) else (),
            splits=self._splits,
        )
        labels = self._columns.labels(images, normalized, layouts)
        labels.texts = texts
        return labels

    def _flush(self) -> None:
        self._sizes.extend(to_numbers(self._new_sizes))
        details = np.fromiter(self._new_details, np.int32).reshape(-1, 5)
        self._columns.extend(to_numbers(self._new_coordinates), *details.T)
        self._new_sizes = []
        self._new_details = []
        self._new_coordinates = []
