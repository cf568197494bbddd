"""Splits text files of numbers into rows, a whole batch of files at a time.

YOLO's and VisDrone's files are tiny and very many. So they are joined into one text, and NumPy
finds all its lines and fields at once.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from anchorsmith.arrays import F64, Indices
from anchorsmith.files import to_utf8
from anchorsmith.formats.base import Unreadable
from anchorsmith.formats.labels import to_numbers
from anchorsmith.formats.text import first_lines

SEPARATORS = b',;"\t\r\v\f\x1a'
TO_SPACES = bytes.maketrans(SEPARATORS, b" " * len(SEPARATORS))
CONTROLS = bytes(set(range(32)) - set(SEPARATORS + b"\n"))
DECIMAL_COMMA = re.compile(rb"[^,\s;][ \t;]+-?\d+,\d+[ \t;]")


@dataclass
class Rows:
    """The lines that are not blank. Each array has one entry for each row."""

    text: bytes
    files: Indices
    lines: Indices
    starts: Indices
    """The place of the row's first field in `numbers`."""
    widths: Indices
    """The number of its fields."""

    @cached_property
    def numbers(self) -> F64:
        """Every field of every row, with NaN where one is no number."""
        if not self.starts.size:
            return np.zeros(0)
        try:
            return np.loadtxt([self.text.replace(b"\n", b" ")], comments=None, ndmin=1)
        except ValueError:
            return to_numbers(self.text.split())

    def columns(self, first: int, count: int, rows: Any = ...) -> F64:
        """Returns (rows, count) numbers. A row that is too short gives values that mean nothing."""
        places = self.starts[rows, None] + np.arange(first, first + count)
        return self.numbers.take(places, mode="clip")


def split_rows(files: list[bytes]) -> Rows:
    text = b"\n".join(files)
    if not text.isascii() or b"\0" in text or b"\r" in text or _has_decimal_commas(text):
        files = list(map(_plain, files))
        text = b"\n".join(files)
    if not is_text(text):
        raise Unreadable("it is not text")
    text = text.translate(TO_SPACES)

    characters = np.frombuffer(b"\n" + text, np.uint8)
    is_solid = characters > ord(" ")
    field_offsets = np.flatnonzero(is_solid[1:] > is_solid[:-1])
    line_offsets = np.flatnonzero(characters == ord("\n"))
    starts = np.searchsorted(field_offsets, line_offsets)
    widths = np.diff(starts, append=len(field_offsets))

    file_offsets = np.cumsum([0, *(len(data) + 1 for data in files)])
    first_line_of_file = np.searchsorted(line_offsets, file_offsets)
    rows = np.flatnonzero(widths)
    file_of_row = np.repeat(np.arange(len(files)), np.diff(first_line_of_file))[rows]
    lines = rows - first_line_of_file[file_of_row] + 1
    return Rows(text, file_of_row, lines, starts[rows], widths[rows])


def is_text(data: bytes) -> bool:
    return len(data.translate(None, CONTROLS)) == len(data)


def first_rows(head: bytes) -> list[list[str]]:
    """The fields of a file's first lines, for recognising it."""
    return list(map(str.split, first_lines(_plain(head).translate(TO_SPACES))))


def _has_decimal_commas(data: bytes) -> bool:
    return b"," in data and bool(DECIMAL_COMMA.search(data))


def _plain(data: bytes) -> bytes:
    """Returns UTF-8, with one kind of line end and with points for decimal commas."""
    data = to_utf8(data).replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\xc2\xa0", b" ")
    if _has_decimal_commas(data):
        return data.replace(b",", b".")
    return data
