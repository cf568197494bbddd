"""Text with a box a row and one file an image, in columns that the user numbers.

Commas, semicolons or white space part the fields. A negative number counts from the end of the row.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from anchorsmith.formats.base import Format, Hints, Unreadable
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.labels import BoxLayout, Labels, are_fractions, to_numbers
from anchorsmith.formats.shapes import enclosing
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.tables.columns import BOXES, NO_COLUMNS, TRUTHS, box_of
from anchorsmith.formats.text import numbered_lines
from anchorsmith.formats.yolo.reader import select

SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")
Row = dict[str, Any]


class Columns:
    """Takes the cell of each role from a line."""

    def __init__(self, hints: Hints) -> None:
        given = dict(hints.columns)
        points = re.fullmatch(r"([1-9]\d{0,3})-([1-9]\d{0,3})", given.pop("points", ""))
        self._points = points and slice(int(points[1]) - 1, int(points[2]))
        self._box = () if points else box_of(dict.fromkeys(given, 0))
        are_numbers = all(re.fullmatch(r"-?[1-9]\d{0,3}", place) for place in given.values())
        if not (are_numbers and (points or len(self._box) == 4)):
            raise Unreadable(NO_COLUMNS)
        self._places = {role: int(place) - (int(place) > 0) for role, place in given.items()}
        self._fewest = max(
            [int(points[2]) if points else 0, *(abs(int(p)) for p in given.values())]
        )
        # A class that comes first, before columns counted from the end, may have spaces in it.
        others = [place for role, place in self._places.items() if role != "class"]
        is_open = self._places.get("class") == 0 and not points and max(others) < 0
        self._class_ends = min(others) if is_open else None
        self.layouts: tuple[BoxLayout, ...] = () if points else BOXES[self._box]

    def rows(self, data: bytes) -> Iterator[tuple[int, Row]]:
        """Each line's cells by role, with its four numbers under `box`; none if it is short."""
        for number, line in numbered_lines(data):
            if line[0] == "#":
                continue
            if len(cells := SEPARATOR.split(line.replace('"', ""))) < self._fewest:
                yield number, {}
                continue
            row: Row = {role: cells[place] for role, place in self._places.items()}
            if self._class_ends:
                row["class"] = " ".join(cells[: self._class_ends])
            if self._points:
                values = cells[self._points]
                row["box"] = enclosing(zip(values[::2], values[1::2], strict=False))
            else:
                row["box"] = [row[role] for role in self._box]
            yield number, row


def has_columns(head: bytes, hints: Hints, with_image: bool = False) -> bool:
    if ("image" in hints.columns) != with_image:
        return False
    try:
        rows = (row for _, row in islice(Columns(hints).rows(head), 12))
        return any(row.get("box") and abs(to_numbers(row["box"]).sum()) >= 0 for row in rows)
    except Unreadable:
        return False


def add(found: Collector, image: int, row: Row, line: int) -> None:
    skip = Skip.CROWD if row.get("crowd", "").lower() in TRUTHS else Skip.KEPT
    found.box(
        image,
        row.get("class", ""),
        row.get("box"),
        line,
        skip,
        row.get("difficult", "").lower() in TRUTHS,
    )


def read(files: list[bytes], hints: Hints) -> Labels:
    columns, found = Columns(hints), Collector()
    for file, data in enumerate(files):
        rows = list(columns.rows(data))
        first = next((row for _, row in rows if row), {})
        image = found.image("", first.get("image_width"), first.get("image_height"), file=file)
        for line, row in rows:
            add(found, image, row, line)
    labels = found.labels(named=False, layouts=columns.layouts[:1], texts=files)
    labels.normalized = are_fractions(labels.corners)
    return labels


FORMAT = Format(
    ("txt",),
    per_image=True,
    recognise=lambda _: False,
    read=read,
    select=select,
    has_columns=has_columns,
)
