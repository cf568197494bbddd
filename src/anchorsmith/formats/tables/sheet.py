"""Reads CSV as spreadsheets save it: with any separator, a title, or empty rows."""

import csv
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from anchorsmith.arrays import Indices, Mask
from anchorsmith.files import to_text
from anchorsmith.formats.base import Unreadable
from anchorsmith.formats.tables.columns import Roles
from anchorsmith.formats.text import lines_of

SEPARATORS = ",;\t|"
SPACES = " "
ANY_SEPARATOR = "any"
HEADER_WITHIN_LINES = 30
"""Not counting empty ones."""
BLOCK_BYTES = 1 << 20


@dataclass
class TableHeader:
    separator: str
    line: int
    """From 1. The table's rows start below it."""
    cells: list[str]
    roles: Roles


class TableRows(NamedTuple):
    """A batch of rows."""

    columns: dict[str, Any]
    """Arrow arrays, by role."""
    lines: Indices
    malformed: Mask
    """Which rows have the wrong number of cells."""


def cells_of(line: str, separator: str) -> list[str]:
    """Splits one line. `SPACES` is any run of white space, and `ANY_SEPARATOR` is for a mix."""
    if separator == ANY_SEPARATOR:
        line = line.replace(",", SPACES).replace(";", SPACES)
        separator = SPACES
    if '"' not in line:
        return line.rstrip("\r\n").split(None if separator == SPACES else separator)
    if separator == SPACES:
        line = SPACES.join(line.split())
    with suppress(csv.Error):
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return []


def find_header(data: bytes, understand: Callable[[list[str]], Roles | None]) -> TableHeader | None:
    """Finds the first row to whose cells `understand` gives roles. `data` is UTF-8."""
    lines = enumerate(lines_of(data), 1)
    filled = ((number, line) for number, line in lines if line.strip(SEPARATORS + ' "\n'))
    for number, line in islice(filled, HEADER_WITHIN_LINES):
        for separator in SEPARATORS:
            cells = cells_of(line, separator)
            roles = len(cells) > 1 and understand(cells)
            if roles:
                return TableHeader(separator, number, cells, roles)
    return None


def read_sheet(data: bytes, header: TableHeader) -> Iterator[TableRows]:
    """Yields the rows below the header, with their cells as text.

    Arrow takes only rows that have as many cells as the header. It hands us the *ragged* ones,
    which are mended if they can be, and follow in a batch of their own.
    """
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    ragged: dict[int, Any] = {}
    rows_before_ragged = array("q")
    first_line = header.line + 1

    def set_aside(row: Any) -> str:
        rows_before_ragged.append(row.number - first_line - len(rows_before_ragged))
        cells = cells_of(row.text[:65536], header.separator)
        if "".join(cells).strip():
            ragged[row.number] = _mended(cells, header)
        return "skip"

    def by_role(batch: Any) -> dict[str, Any]:
        return {role: batch[str(place)] for role, place in header.roles.items()}

    schema = pa.schema((str(place), pa.string()) for place in set(header.roles.values()))
    done = 0
    try:
        reader = arrow_csv.open_csv(
            pa.BufferReader(data if data.isascii() else to_text(data).encode()),
            arrow_csv.ReadOptions(
                use_threads=False,
                block_size=BLOCK_BYTES,
                skip_rows=header.line,
                column_names=list(map(str, range(len(header.cells)))),
            ),
            arrow_csv.ParseOptions(
                delimiter=header.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(
                column_types=schema,
                include_columns=schema.names,
                null_values=["", " "],
                strings_can_be_null=True,
            ),
        )
        # The empty batch gives the last ragged rows their turn.
        for batch in chain(reader, [()]):
            if len(batch):
                rows = done + np.arange(len(batch))
                done += len(batch)
                lines = (
                    first_line + rows + np.searchsorted(np.array(rows_before_ragged), rows, "right")
                )
                yield TableRows(by_role(batch), lines, np.zeros(len(rows), bool))
            if ragged:
                mended = list(ragged.values())
                columns = by_role(pa.RecordBatch.from_pylist(mended, schema))
                yield TableRows(
                    columns, np.array(list(ragged)), np.array([not row for row in mended])
                )
                ragged.clear()
    except pa.ArrowInvalid as error:
        if "Empty CSV" not in str(error):
            _refuse_open_quote(data, 0)
            raise Unreadable(str(error)) from None
    _refuse_open_quote(data, header.line + done + len(rows_before_ragged))


def header_with(data: bytes, column: str) -> TableHeader | None:
    """Finds the first row that names `column`. Each name, in lower case, is its own role."""

    def understand(cells: list[str]) -> Roles | None:
        roles = {name.strip().lower(): place for place, name in enumerate(cells)}
        return roles if column in roles else None

    if column.encode() not in data[:BLOCK_BYTES].lower():
        return None
    return find_header(data, understand)


def records(data: bytes, column: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Yields the line and the filled cells of each row, below the header that names `column`."""
    header = header_with(data, column)
    if not header:
        raise Unreadable(f"it has no column {column}")
    for columns, lines, malformed in read_sheet(data, header):
        if malformed.any():
            raise Unreadable(f"line {lines[malformed][0]} has the wrong number of cells")
        values = [column.to_pylist() for column in columns.values()]
        for line, *cells in zip(lines.tolist(), *values, strict=True):
            if any(cells):
                yield line, {name: cell for name, cell in zip(columns, cells, strict=True) if cell}


def _refuse_open_quote(data: bytes, rows_read: int) -> None:
    """A quote that is never closed takes the rest of the file for one cell."""
    if b'"' in data and data.count(b'"') % 2 and rows_read <= data.rstrip().count(b"\n"):
        line = next(n for n, text in enumerate(data.splitlines(), 1) if text.count(b'"') % 2)
        raise Unreadable(f"a quote is not closed, perhaps the one on line {line}")


def _mended(cells: list[str], header: TableHeader) -> dict[str, str]:
    """Some programs drop the empty cells at a row's end, and some add one.

    Returns the filled cells by their column, or none if there is no telling which is which.
    """
    is_too_long = "".join(cells[len(header.cells) :]).strip()
    if is_too_long or len(cells) <= max(header.roles.values()):
        return {}
    return {str(place): cell for place, cell in enumerate(cells) if cell}
