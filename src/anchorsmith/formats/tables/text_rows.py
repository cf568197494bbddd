"""Text with a box a row, in columns that the user numbers. A negative number counts from the end.

With an `image` column one file holds many images, as MOT's do. Without it, each file is one image.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from anchorsmith.formats.base import Format, Hints, Unreadable
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.labels import BoxLayout, Labels, are_fractions, to_numbers
from anchorsmith.formats.shapes import enclosing
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.tables.columns import BOXES, NO_COLUMNS, TRUTHS, box_of
from anchorsmith.formats.tables.sheet import ANY_SEPARATOR, SEPARATORS, SPACES, cells_of
from anchorsmith.formats.text import lines_of
from anchorsmith.formats.yolo.reader import select

TRIED = (*SEPARATORS, SPACES, ANY_SEPARATOR)
ROWS_SAMPLED = 12
"""Of each file, to choose a separator."""
THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
Row = dict[str, Any]


class Columns:
    """Takes the cell of each role from a line."""

    def __init__(self, hints: Hints) -> None:
        given = dict(hints.columns)
        points = re.fullmatch(r"([1-9]\d{0,3})-([1-9]\d{0,3})", given.pop("points", ""))
        box = () if points else box_of(dict.fromkeys(given, 0))
        are_numbers = all(re.fullmatch(r"-?[1-9]\d{0,3}", place) for place in given.values())
        if not (are_numbers and (points or len(box) == 4)):
            raise Unreadable(NO_COLUMNS)
        self._places = {role: int(place) - (int(place) > 0) for role, place in given.items()}
        self._coordinates = (
            range(int(points[1]) - 1, int(points[2]))
            if points
            else [self._places.pop(role) for role in box]
        )
        # A class that comes first, before columns counted from the end, may have spaces in it.
        others = [*self._coordinates, *(p for role, p in self._places.items() if role != "class")]
        is_open = self._places.get("class") == 0 and max(others, default=0) < 0
        self._class_ends = min(others) if is_open else None
        self.layouts: tuple[BoxLayout, ...] = BOXES.get(box, ())

    def rows(self, data: bytes, separator: str) -> Iterator[tuple[int, Row]]:
        """Each line's cells by role, with its four numbers under `box`; none if it is short."""
        for number, line in enumerate(lines_of(data), 1):
            if not (line := line.rstrip().rstrip("\x1a")):
                continue
            try:
                row = self._row(cells_of(line, separator))
            except IndexError:
                row = {}
            if not line.lstrip().startswith("#") or _has_box(row):
                yield number, row

    def _row(self, cells: list[str]) -> Row:
        row: Row = {role: cells[place].strip() for role, place in self._places.items()}
        if self._class_ends:
            row["class"] = " ".join(cells[: self._class_ends])
        row["written"] = [cells[place] for place in self._coordinates]
        row["box"] = values = [cell.replace(",", ".") for cell in row["written"]]
        if not self.layouts:
            row["box"] = enclosing(zip(values[::2], values[1::2], strict=False))
        return row


def _has_box(row: Row) -> bool:
    return bool(row.get("box")) and not np.isnan(to_numbers(row["box"])).any()


def _first_boxes(files: list[bytes], columns: Columns, separator: str) -> list[Row]:
    firsts = (islice(columns.rows(data, separator), ROWS_SAMPLED) for data in files)
    return [row for rows in firsts for _, row in rows if _has_box(row)]


def has_columns(head: bytes, hints: Hints, with_image: bool) -> bool:
    with suppress(Unreadable):
        if ("image" in hints.columns) == with_image:
            return any(_first_boxes([head], Columns(hints), each) for each in TRIED)
    return False


def settle(files: list[bytes], hints: Hints) -> Hints:
    """The separator is the first of those by which the most rows give a box."""
    columns = Columns(hints)
    found = {each: _first_boxes(files, columns, each) for each in TRIED}
    separator = max(found, key=lambda each: len(found[each]))
    marked = [cell for row in found[separator] for cell in row["written"] if "," in cell]
    if marked and all(map(THOUSANDS.fullmatch, marked)):
        raise Unreadable(f"{marked[0]} may be thousands or a decimal; write decimals with a point")
    boxes = to_numbers([value for row in found[separator] for value in row["box"]])
    return replace(hints, separator=separator, normalized=are_fractions(boxes.reshape(-1, 4)))


def read(files: list[bytes], hints: Hints) -> Labels:
    columns, found, named = Columns(hints), Collector(), "image" in hints.columns
    for file, data in enumerate(files):
        images: dict[tuple[str, str], int] = {}
        for line, row in columns.rows(data, hints.separator or ANY_SEPARATOR):
            name = row.get("image", "")
            split = row.get("split", "") if named else ""
            key = name, split
            if key not in images:
                size = row.get("image_width"), row.get("image_height")
                images[key] = found.image(name, *size, file=file, split=split)
            skip = Skip.CROWD if row.get("crowd", "").lower() in TRUTHS else Skip.KEPT
            difficult = row.get("difficult", "").lower() in TRUTHS
            found.box(images[key], row.get("class", ""), row.get("box"), line, skip, difficult)
        if not (images or named):
            found.image(file=file)
    layouts = columns.layouts if named else columns.layouts[:1]
    return found.labels(named=named, normalized=hints.normalized, layouts=layouts, texts=files)


FORMAT = Format(
    ("txt",),
    per_image=True,
    recognise=lambda _: False,
    read=read,
    select=select,
    has_columns=partial(has_columns, with_image=False),
    settle=settle,
)
