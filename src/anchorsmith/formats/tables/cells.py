"""Columns of cells, as Arrow holds them, turned into numbers, words and flags."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from anchorsmith.arrays import F64, Indices, Mask
from anchorsmith.formats.base import Unreadable
from anchorsmith.formats.labels import to_numbers
from anchorsmith.formats.tables.columns import TRUTHS

Column = Any
REWRITES = (
    # Separators of thousands that leave no doubt: 1 024, 1'024, 1,024.5 and 1.024,5.
    (r"^(-?\d{1,3})[ '\x{a0}\x{202f}](\d{3}([.,]\d+)?)$", r"\1\2"),
    (r"^(-?\d{1,3}),(\d{3}\.\d+)$", r"\1\2"),
    (r"^(-?\d{1,3})\.(\d{3},\d+)$", r"\1\2"),
    (",", "."),
)
THOUSANDS = r"^[1-9]\d{0,2}(%s\d{3})+$"


def numbers(column: Column) -> F64:
    """NaN for a cell that is not a number. A comma in a number is a decimal comma."""
    if is_text(column):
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
    if len(marked) and pc.all(pc.match_substring_regex(marked, THOUSANDS % f"[{mark}]")).as_py():
        raise Unreadable(
            f"{marked[0].as_py()} may be thousands or a decimal; save the numbers without "
            "separators of thousands, or with another number of decimals"
        )


def box_lists(column: Column) -> tuple[F64, Mask]:
    """Cells that hold a whole box, as a list or as text such as `[1, 2, 3, 4]`."""
    if not pa.types.is_nested(column.type):
        text = pc.utf8_trim(pc.cast(column, pa.string()), "[]() ")
        column = pc.split_pattern_regex(text, r"[,;\s]+")
    whole = np.array(pc.fill_null(pc.list_value_length(column), 0)) == 4
    values = np.full((len(column), 4), np.nan)
    values[whole] = numbers(pc.list_flatten(pc.filter(column, whole))).reshape(-1, 4)
    return values, ~whole


def as_text(column: Column | None, rows: int) -> Column:
    if column is None or pa.types.is_nested(column.type):
        return pa.repeat(pa.scalar("", pa.large_string()), rows)
    return pc.utf8_trim_whitespace(pc.fill_null(pc.cast(column, pa.large_string()), ""))


def is_text(column: Column) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def words(column: Column | None, rows: int) -> tuple[list[str], Indices]:
    """The distinct texts of a column, and each row's place among them."""
    if column is None:
        return [""], np.zeros(rows, np.int32)
    encoded = pc.dictionary_encode(as_text(column, rows))
    return encoded.dictionary.to_pylist(), np.array(encoded.indices)


def flags(columns: Mapping[str, Column], role: str, lines: Indices) -> Mask:
    texts, places = words(columns.get(role), len(lines))
    truths = [word.lower() in TRUTHS for word in texts]
    return np.array(truths, bool)[places]


def blank(column: Column) -> Mask:
    return np.array(pc.is_null(column), bool)
