"""Turns columns of cells, as Arrow holds them, into numbers, words and flags."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from anchorsmith.arrays import F64, Indices, Mask
from anchorsmith.formats.base import Unreadable
from anchorsmith.formats.labels import to_numbers
from anchorsmith.formats.tables.columns import MAY_BE_THOUSANDS, THOUSANDS, TRUTHS

Column = Any
"""An Arrow array, or None where the table lacks the column."""

REWRITES = (
    # Separators of thousands that leave no doubt: 1 024, 1'024, 1,024.5 and 1.024,5.
    (r"^(-?\d{1,3})[ '\x{a0}\x{202f}](\d{3}([.,]\d+)?)$", r"\1\2"),
    (r"^(-?\d{1,3}),(\d{3}\.\d+)$", r"\1\2"),
    (r"^(-?\d{1,3})\.(\d{3},\d+)$", r"\1\2"),
    # Any other comma is a decimal comma.
    (",", "."),
)


def numbers(column: Column) -> F64:
    """Gives NaN for a cell that is not a number."""
    if column.type in (pa.string(), pa.large_string()):
        try:
            column = pc.cast(column, pa.float64())
        except pa.ArrowInvalid:
            column = pc.utf8_trim_whitespace(column)
            refuse_thousands(column, ",")
            for pattern, plain in REWRITES:
                column = pc.replace_substring_regex(column, pattern, plain)
    try:
        return np.array(pc.cast(column, pa.float64(), safe=False), np.float64)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return to_numbers(column.to_pylist())


def refuse_thousands(column: Column, mark: str) -> None:
    """Where every `mark` has three digits after it, it may as well group thousands."""
    marked = pc.filter(column, pc.match_substring(column, mark))
    if len(marked) and pc.all(pc.match_substring_regex(marked, THOUSANDS % mark)).as_py():
        raise Unreadable(MAY_BE_THOUSANDS % marked[0])


def box_lists(column: Column) -> tuple[F64, Mask]:
    """For cells that hold a whole box, as a list or as text such as `[1, 2, 3, 4]`.

    Returns (rows, 4) numbers, and which cells do not hold four.
    """
    if not pa.types.is_nested(column.type):
        text = pc.utf8_trim(pc.cast(column, pa.string()), "[]() ")
        column = pc.split_pattern_regex(text, r"[,;\s]+")
    has_four = np.array(pc.fill_null(pc.list_value_length(column), 0)) == 4
    values = np.full((len(column), 4), np.nan)
    values[has_four] = numbers(pc.list_flatten(pc.filter(column, has_four))).reshape(-1, 4)
    return values, ~has_four


def as_text(column: Column, rows: int) -> Column:
    if column is None or pa.types.is_nested(column.type):
        return pa.repeat(pa.scalar("", pa.large_string()), rows)
    return pc.utf8_trim_whitespace(pc.fill_null(pc.cast(column, pa.large_string()), ""))


def words(column: Column, rows: int) -> tuple[list[str], Indices]:
    """Returns the distinct texts of a column, and each row's place among them."""
    if column is None:
        return [""], np.zeros(rows, np.int32)
    encoded = pc.dictionary_encode(as_text(column, rows))
    return encoded.dictionary.to_pylist(), np.array(encoded.indices)


def flags(column: Column, rows: int) -> Mask:
    texts, places = words(column, rows)
    return np.array([text.lower() in TRUTHS for text in texts], bool)[places]


def filled(column: Column) -> Mask:
    return np.array(pc.is_valid(column), bool)
