"""Text with a box in each row, in columns that the user numbers.

A negative number counts from the end of the row. With an `image` column one file holds many images,
as MOT's do. Without it, each file is one image.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from anchorsmith.errors import ambiguous
from anchorsmith.formats.base import Format, Hints, Unreadable
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.labels import Labels, are_fractions, to_numbers
from anchorsmith.formats.shapes import around_points
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.tables import columns
from anchorsmith.formats.tables.sheet import ANY_SEPARATOR, SEPARATORS, SPACES, cells_of
from anchorsmith.formats.tables.totals import without_totals
from anchorsmith.formats.text import NUMBER_IN_A_CELL, lines_of, without_notes

SEPARATORS_TRIED = (*SEPARATORS, SPACES, ANY_SEPARATOR)
ROWS_SAMPLED = 12
"""Of each file, to choose a separator."""

Row = dict[str, Any]
"""A line's cells by role. Its coordinates are under `written`, and its four numbers under `box`."""


class RowParser:
    def __init__(self, hints: Hints) -> None:
        given = dict(hints.columns)
        points = re.fullmatch(r"([1-9]\d{0,3})-([1-9]\d{0,3})", given.pop("points", ""))
        box = () if points else columns.box_of(given)
        are_numbers = all(re.fullmatch(r"-?[1-9]\d{0,3}", number) for number in given.values())
        if not (are_numbers and (points or len(box) == 4)):
            raise Unreadable(columns.NO_COLUMNS)
        self.layouts = columns.BOXES.get(box, ())

        # The user counts from 1 or from -1, and Python from 0 or from -1.
        places = {role: int(number) - (int(number) > 0) for role, number in given.items()}
        self._coordinates = list(map(places.pop, box))
        if points:
            self._coordinates += range(int(points[1]) - 1, int(points[2]))
        self._places = places

        # A class that comes first, before columns counted from the end, may have spaces in it.
        others = self._coordinates + [place for role, place in places.items() if role != "class"]
        self._class_end = None
        if places.get("class") == 0 and max(others, default=0) < 0:
            self._class_end = min(others)

    def rows(self, data: bytes, separator: str) -> Iterator[tuple[int, Row]]:
        """Yields each line's number and row, which is empty if the line is too short."""
        for number, line in enumerate(lines_of(data), 1):
            line = line.rstrip().rstrip("\x1a")
            # A name may start with a hash sign too, and even a faulty row has most of its numbers.
            is_comment = line.lstrip().startswith("#") and len(NUMBER_IN_A_CELL.findall(line)) < 3
            if not line or is_comment:
                continue
            try:
                row = self._row(cells_of(line, separator))
            except IndexError:
                row = {}
            yield number, row

    def first_boxes(self, files: list[bytes], separator: str) -> list[Row]:
        """Those of each file's first rows that give a box."""
        firsts = (islice(self.rows(data, separator), ROWS_SAMPLED) for data in files)
        return [row for rows in firsts for _, row in rows if _has_box(row)]

    def _row(self, cells: list[str]) -> Row:
        row: Row = {role: cells[place].strip() for role, place in self._places.items()}
        if self._class_end:
            row["class"] = " ".join(cells[: self._class_end])
        row["written"] = [cells[place] for place in self._coordinates]
        values = [cell.replace(",", ".") for cell in row["written"]]
        if self.layouts:
            row["box"] = values
        else:
            row["box"] = around_points(zip(values[::2], values[1::2], strict=False))
        return row


def _has_box(row: Row) -> bool:
    return bool(row.get("box")) and not np.isnan(to_numbers(row["box"])).any()


def has_columns(head: bytes, hints: Hints, with_image: bool) -> bool:
    with suppress(Unreadable):
        if ("image" in hints.columns) == with_image:
            parser = RowParser(hints)
            return any(parser.first_boxes([head], each) for each in SEPARATORS_TRIED)
    return False


def settle(files: list[bytes], hints: Hints) -> None:
    """Sets the separator, which is the first of those by which the most rows give a box."""
    parser = RowParser(hints)
    rows_by_separator = {each: parser.first_boxes(files, each) for each in SEPARATORS_TRIED}
    hints.separator = max(rows_by_separator, key=lambda each: len(rows_by_separator[each]))
    rows = rows_by_separator[hints.separator]

    with_commas = [cell for row in rows for cell in row["written"] if "," in cell]
    if with_commas and all(re.match(columns.THOUSANDS % ",", cell) for cell in with_commas):
        raise ambiguous(columns.MAY_BE_THOUSANDS % with_commas[0])
    boxes = to_numbers([value for row in rows for value in row["box"]])
    hints.normalized = are_fractions(boxes.reshape(-1, 4))


def read(files: list[bytes], hints: Hints) -> Labels:
    parser = RowParser(hints)
    found = Collector()
    is_named = "image" in hints.columns
    for file, data in enumerate(files):
        images = {}
        for line, row in parser.rows(data, hints.separator or ANY_SEPARATOR):
            name = row.get("image", "")
            split = row.get("split", "") if is_named else ""
            key = name, split
            if key not in images:
                size = row.get("image_width"), row.get("image_height")
                images[key] = found.image(name, *size, file=file, split=split)
            skip = Skip.CROWD if row.get("crowd", "").lower() in columns.TRUTHS else Skip.KEPT
            difficult = row.get("difficult", "").lower() in columns.TRUTHS
            found.box(images[key], row.get("class", ""), row.get("box"), line, skip, difficult)
        if not (images or is_named):
            found.image(file=file)
    # A few small files are too little to tell a corner from a centre.
    layouts = parser.layouts if is_named else parser.layouts[:1]
    return without_totals(found.labels(normalized=hints.normalized, layouts=layouts, texts=files))


FORMAT = Format(
    ("txt",),
    per_image=True,
    recognise=lambda _: False,
    read=read,
    select=without_notes,
    has_columns=partial(has_columns, with_image=False),
    settle=settle,
)
