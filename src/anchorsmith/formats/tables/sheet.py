"""Reads CSV as spreadsheets save it: any separator, a title above the header, empty rows."""

import csv
import io
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from anchorsmith.arrays import Indices, Mask
from anchorsmith.files import to_text
from anchorsmith.formats.base import Unreadable
from anchorsmith.formats.tables.columns import Roles

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 30


@dataclass(frozen=True)
class Header:
    separator: str
    line: int
    """From 1; 0 if the table has no header."""
    cells: list[str]
    roles: Roles


def find_header(data: bytes, understand: Callable[[list[str]], Roles | None]) -> Header | None:
    """The first row for which `understand` gives roles. `data` is UTF-8."""
    text = io.StringIO(to_text(data[: 1 << 16]), newline=None)
    for line, row in enumerate(islice(text, HEADER_WITHIN_LINES), 1):
        for separator in SEPARATORS:
            with suppress(csv.Error):
                cells = next(csv.reader([row], delimiter=separator, skipinitialspace=True), [])
                if len(cells) > 1 and (roles := understand(cells)):
                    return Header(separator, line, cells, roles)
    return None


def read_sheet(data: bytes, header: Header) -> tuple[dict[str, Any], Indices, Mask]:
    """Columns of text by role, each row's line, and which rows have the wrong number of cells."""
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    ragged: dict[int, list[str]] = {}

    def note(row: Any) -> str:
        ragged[row.number] = next(csv.reader([row.text[:65536]], delimiter=header.separator), [])
        return "skip"

    names = [str(place) for place in range(len(header.cells))]
    wanted = sorted({names[place] for place in header.roles.values()})
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data if data.isascii() else to_text(data).encode()),
            arrow_csv.ReadOptions(
                use_threads=False, block_size=1 << 24, skip_rows=header.line, column_names=names
            ),
            arrow_csv.ParseOptions(
                delimiter=header.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=note,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, pa.string()),
                include_columns=wanted,
                null_values=["", " "],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid as error:
        raise Unreadable(str(error)) from None

    if b'"' in data:
        _refuse_open_quote(data, header.line + len(table) + len(ragged))
    first = header.line + 1
    lines = np.setdiff1d(np.arange(first, first + len(table) + len(ragged)), list(ragged), True)
    # Some programs drop the empty cells at a row's end, and some add one.
    mended = {line: _mend(cells, header) for line, cells in ragged.items() if any(cells)}
    if mended:
        rows = [dict(zip(names, cells or (), strict=False)) for cells in mended.values()]
        table = pa.concat_tables([table, pa.Table.from_pylist(rows, table.schema)])
    malformed = np.zeros(len(table), bool)
    malformed[len(lines) :] = [cells is None for cells in mended.values()]
    lines = np.append(lines, list(mended)).astype(np.int32)
    return {role: table[names[place]] for role, place in header.roles.items()}, lines, malformed


def _refuse_open_quote(data: bytes, rows: int) -> None:
    """A quote that is never closed takes the rest of the file for one cell."""
    if data.count(b'"') % 2 and rows < data.rstrip().count(b"\n") + 1:
        line = next(n for n, text in enumerate(data.splitlines(), 1) if text.count(b'"') % 2)
        raise Unreadable(f"a quote is not closed, perhaps the one on line {line}")


def _mend(cells: list[str], header: Header) -> list[str | None] | None:
    """None if there is no telling which cell is which."""
    too_long = any(cell.strip() for cell in cells[len(header.cells) :])
    if too_long or len(cells) <= max(header.roles.values()):
        return None if "".join(cells).strip() else []
    return [cell or None for cell in cells]
