"""Text files with one record a line, split into fields a whole batch at a time."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from anchorsmith.arrays import F64, Indices
from anchorsmith.files import to_utf8
from anchorsmith.formats.base import Unreadable
from anchorsmith.formats.labels import to_numbers

SEPARATORS = b',;"\t\r\v\f\x1a'
TO_SPACES = bytes.maketrans(SEPARATORS, b" " * len(SEPARATORS))
CONTROLS = bytes(set(range(32)) - set(SEPARATORS + b"\n"))
NOT_BLANK = re.compile(rb"\S[^\n]*")
DECIMAL_COMMA = re.compile(rb"[^,\s;][ \t;]+-?\d+,\d+[ \t;]")


@dataclass
class Rows:
    """The lines that are not blank. The arrays have one entry a row."""

    text: bytes
    files: Indices
    lines: Indices
    starts: Indices
    """The place of the row's first field in `numbers`."""
    widths: Indices
    """The number of fields."""

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def numbers(self) -> F64:
        """Every field; NaN where it is not a number."""
        if not len(self):
            return np.zeros(0)
        try:
            return np.loadtxt([self.text.replace(b"\n", b" ")], comments=None, ndmin=1)
        except ValueError:
            return to_numbers(self.text.split())

    def columns(self, first: int, count: int) -> F64:
        """(rows, count) numbers. A row that is too short gives values that mean nothing."""
        return self.numbers.take(
            self.starts[:, None] + np.arange(first, first + count), mode="clip"
        )

    def enclosing(self, rows: Indices, first: int, points: Indices) -> F64:
        """The corners around each of these rows' x, y pairs, which begin at column `first`."""
        ends = np.cumsum(points)
        begins = ends - points
        places = np.repeat(self.starts[rows] + first - 2 * begins, points) + 2 * np.arange(ends[-1])
        x, y = self.numbers[places], self.numbers[places + 1]
        sides = (np.minimum, x), (np.minimum, y), (np.maximum, x), (np.maximum, y)
        return np.column_stack([extreme.reduceat(values, begins) for extreme, values in sides])


def split_rows(files: list[bytes]) -> Rows:
    text = b"\n".join(files)
    if not text.isascii() or b"\0" in text or b"," in text or b"\r" in text:
        files = [_plain(data) for data in files]
        text = b"\n".join(files)
    text = text.translate(TO_SPACES, CONTROLS)
    if len(text) != sum(map(len, files)) + len(files) - 1:
        raise Unreadable("it is not text")

    codes = np.frombuffer(b"\n" + text, np.uint8)
    solid = codes > ord(" ")
    field_offsets = np.flatnonzero(solid[1:] > solid[:-1])
    line_offsets = np.flatnonzero(codes == ord("\n"))
    starts = np.searchsorted(field_offsets, line_offsets)
    widths = np.diff(starts, append=len(field_offsets))

    file_offsets = np.cumsum([0, *(len(data) + 1 for data in files)])
    first_lines = np.searchsorted(line_offsets, file_offsets)
    file = np.repeat(np.arange(len(files)), np.diff(first_lines))
    rows = np.flatnonzero(widths)
    return Rows(text, file[rows], rows - first_lines[file[rows]] + 1, starts[rows], widths[rows])


def is_text(data: bytes) -> bool:
    return len(data.translate(None, CONTROLS)) == len(data)


def first_rows(head: bytes) -> list[list[bytes]]:
    """The fields of a file's first lines, for recognising it."""
    lines = islice(NOT_BLANK.finditer(_plain(head).translate(TO_SPACES)), 12)
    return [line[0].split() for line in lines]


def _plain(data: bytes) -> bytes:
    """UTF-8, with one kind of line end and points for decimal commas."""
    data = to_utf8(data).replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\xc2\xa0", b" ")
    if b"," in data and DECIMAL_COMMA.search(data):
        return data.replace(b",", b".")
    return data
