"""Builds `Labels` one box at a time, for formats that are not laid out in columns."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from anchorsmith.formats.labels import BoxLayout, Images, Labels, encode, to_numbers
from anchorsmith.formats.skips import Skip


class Collector:
    """Coordinates may be anything that a file holds; what is not a number costs its box alone."""

    def __init__(self) -> None:
        self._images: list[tuple[int, str, str]] = []
        self._sizes: list[Any] = []
        self._boxes: list[tuple[int, int, Skip, bool]] = []
        self._classes: list[str] = []
        self._values: list[Any] = []

    def image(
        self, name: Any = "", width: Any = 0, height: Any = 0, *, file: int = 0, split: str = ""
    ) -> int:
        self._images.append((file, str(name), split))
        self._sizes += width, height
        return len(self._images) - 1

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
        self._boxes.append((image, line or 0, skip, difficult))
        self._classes.append(str(label).strip())
        self._values += values

    def skip(self, image: int, reason: Skip, line: int | None = 0) -> None:
        self.box(image, "", None, line, reason)

    def labels(
        self,
        *,
        named: bool = True,
        normalized: bool = False,
        layouts: tuple[BoxLayout, ...] = ("xyxy",),
    ) -> Labels:
        files, names, splits = zip(*self._images, strict=True) if self._images else ((), (), ())
        image, lines, skips, difficult = np.array(self._boxes, np.int32).reshape(-1, 4).T
        class_names, classes = encode(self._classes)
        sizes = to_numbers(self._sizes).reshape(-1, 2)
        return Labels(
            images=Images(np.array(files, np.int32), sizes, names if named else (), splits),
            image=image,
            corners=to_numbers(self._values).reshape(-1, 4),
            layouts=layouts,
            normalized=normalized,
            class_names=class_names,
            classes=classes,
            lines=lines,
            skips=skips.astype(np.uint8),
            difficult=difficult.astype(bool),
        )


def enclosing(points: Any) -> list[float] | None:
    """The corners around some (x, y) pairs; None if that is not what `points` is."""
    try:
        xs, ys = (to_numbers(values).tolist() for values in zip(*points, strict=True))
    except (TypeError, ValueError):
        return None
    return [math.nan] * 4 if math.isnan(sum(xs + ys)) else [min(xs), min(ys), max(xs), max(ys)]


def turned(corners: Sequence[float], degrees: float, pivot: Sequence[float]) -> list[float] | None:
    """The corners around a box that is turned clockwise about `pivot`."""
    left, top, right, bottom = corners
    if not degrees or right <= left or bottom <= top:
        return list(corners)
    centre, turn = complex(*pivot), np.exp(1j * np.radians(degrees))
    points = [
        (complex(x, y) - centre) * turn + centre for x in (left, right) for y in (top, bottom)
    ]
    return enclosing((point.real, point.imag) for point in points)


def around_ellipse(x: float, y: float, across: float, down: float, degrees: float) -> list[float]:
    """From its centre and radii."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    reach_x, reach_y = np.hypot(across * cos, down * sin), np.hypot(across * sin, down * cos)
    return [x - reach_x, y - reach_y, x + reach_x, y + reach_y]
