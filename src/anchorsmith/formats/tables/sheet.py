"""Reads CSV as spreadsheets save it: any separator, a title above the header, empty rows."""

import csv
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np

from anchorsmith.arrays import Indices, Mask
from anchorsmith.files import to_text
from anchorsmith.formats.base import Unreadable
from anchorsmith.formats.tables.columns import Roles
from anchorsmith.formats.text import lines_of

SEPARATORS = ",;\t|"
SPACES, ANY_SEPARATOR = " ", "any"
HEADER_WITHIN_LINES = 30
"""Not counting empty ones."""
BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class Header:
    separator: str
    line: int
    """From 1; 0 if the table has no header."""
    cells: list[str]
    roles: Roles


Batch = tuple[dict[str, Any], Indices, Mask]
"""Columns by role, each row's line, and which rows have the wrong number of cells."""


def cells_of(line: str, separator: str) -> list[str]:
    """A run of white space is one separator. `ANY_SEPARATOR` is for a line that mixes them."""
    if separator == ANY_SEPARATOR:
        line, separator = line.replace(",", SPACES).replace(";", SPACES), SPACES
    if '"' not in line:
        return line.rstrip("\r\n").split(None if separator == SPACES else separator)
    if separator == SPACES:
        line = SPACES.join(line.split())
    with suppress(csv.Error):
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return []


def find_header(data: bytes, understand: Callable[[list[str]], Roles | None]) -> Header | None:
    """The first row for which `understand` gives roles. `data` is UTF-8."""
    rows = (row for row in enumerate(lines_of(data), 1) if row[1].strip(SEPARATORS + ' "\n'))
    for line, row in islice(rows, HEADER_WITHIN_LINES):
        for separator in SEPARATORS:
            cells = cells_of(row, separator)
            if len(cells) > 1 and (roles := understand(cells)):
                return Header(separator, line, cells, roles)
    return None


def read_sheet(data: bytes, header: Header) -> Iterator[Batch]:
    """The cells are text."""
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    ragged: dict[int, list[str | None] | None] = {}
    rows_before_ragged: array[int] = array("q")

    def note(row: Any) -> str:
        rows_before_ragged.append(row.number - header.line - 1 - len(rows_before_ragged))
        cells = cells_of(row.text[:65536], header.separator)
        # Some programs drop the empty cells at a row's end, and some add one.
        if any(cells):
            ragged[row.number] = _mend(cells, header)
        return "skip"

    names = [str(place) for place in range(len(header.cells))]
    schema = pa.schema(
        (name, pa.string()) for name in sorted({names[p] for p in header.roles.values()})
    )

    def by_role(batch: Any) -> dict[str, Any]:
        return {role: batch[names[place]] for role, place in header.roles.items()}

    done = 0
    try:
        reader = arrow_csv.open_csv(
            pa.BufferReader(data if data.isascii() else to_text(data).encode()),
            arrow_csv.ReadOptions(
                use_threads=False, block_size=BLOCK_BYTES, skip_rows=header.line, column_names=names
            ),
            arrow_csv.ParseOptions(
                delimiter=header.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=note,
            ),
            arrow_csv.ConvertOptions(
                column_types=schema,
                include_columns=schema.names,
                null_values=["", " "],
                strings_can_be_null=True,
            ),
        )
        for batch in chain(reader, [schema.empty_table()]):
            rows = np.arange(done, done := done + len(batch))
            lines = (
                header.line
                + 1
                + rows
                + np.searchsorted(np.array(rows_before_ragged), rows, "right")
            )
            if len(batch):
                yield by_role(batch), lines, np.zeros(len(rows), bool)
            if ragged:
                mended = [dict(zip(names, cells or (), strict=False)) for cells in ragged.values()]
                malformed = np.array([cells is None for cells in ragged.values()])
                yield (
                    by_role(pa.RecordBatch.from_pylist(mended, schema)),
                    np.array(list(ragged)),
                    malformed,
                )
                ragged.clear()
    except pa.ArrowInvalid as error:
        if "Empty CSV" not in str(error):
            _refuse_open_quote(data, 0)
            raise Unreadable(str(error)) from None
    _refuse_open_quote(data, header.line + done + len(rows_before_ragged))


def header_with(data: bytes, column: str) -> Header | None:
    """The first row that names `column`. Each name, in lower case, is its own role."""

    def understand(cells: list[str]) -> Roles | None:
        roles = {name.strip().lower(): place for place, name in enumerate(cells)}
        return roles if column in roles else None

    return find_header(data, understand) if column.encode() in data[:BLOCK_BYTES].lower() else None


def records(data: bytes, column: str) -> Iterator[tuple[int, dict[str, str]]]:
    """The line and the cells of each row, below the header that names `column`."""
    if not (header := header_with(data, column)):
        raise Unreadable(f"it has no column {column}")
    for columns, lines, malformed in read_sheet(data, header):
        if malformed.any():
            raise Unreadable(f"line {lines[malformed][0]} has the wrong number of cells")
        rows = zip(*(column.to_pylist() for column in columns.values()), strict=True)
        for line, cells in zip(lines.tolist(), rows, strict=True):
            if row := {name: cell for name, cell in zip(columns, cells, strict=True) if cell}:
                yield line, row


def _refuse_open_quote(data: bytes, rows: int) -> None:
    """A quote that is never closed takes the rest of the file for one cell."""
    if b'"' in data and data.count(b'"') % 2 and rows < data.rstrip().count(b"\n") + 1:
        line = next(n for n, text in enumerate(data.splitlines(), 1) if text.count(b'"') % 2)
        raise Unreadable(f"a quote is not closed, perhaps the one on line {line}")


def _mend(cells: list[str], header: Header) -> list[str | None] | None:
    """None if there is no telling which cell is which."""
    too_long = any(cell.strip() for cell in cells[len(header.cells) :])
    if too_long or len(cells) <= max(header.roles.values()):
        return None if "".join(cells).strip() else []
    return [cell or None for cell in cells]
