"""CSV with a box a row: TensorFlow's, Open Images', or any other through a mapping of columns."""

from dataclasses import replace

from anchorsmith.files import to_utf8
from anchorsmith.formats.base import Format, Hints, Unreadable
from anchorsmith.formats.labels import Labels, to_numbers
from anchorsmith.formats.tables.columns import NO_COLUMNS, Roles, box_of, roles_of
from anchorsmith.formats.tables.sheet import Header, find_header, read_sheet


def recognise(head: bytes) -> bool:
    header = _header(head, Hints())
    # Open Images repeats its boxes in the table of masks.
    return header is not None and "MaskPath" not in header.cells


def may_declare_splits(head: bytes) -> bool:
    header = _header(head, Hints())
    return header is not None and "split" in header.roles


def read(files: list[bytes], hints: Hints) -> Labels:
    from anchorsmith.formats.tables.table import refuse_thousands, to_labels

    data = to_utf8(files[0])
    if not (header := _header(data, hints)):
        raise Unreadable(NO_COLUMNS)
    columns, lines, malformed = read_sheet(data, header)
    if header.separator == ";":
        for role in columns.keys() - {"image", "class", "split"}:
            refuse_thousands(columns[role], ".")
    return to_labels(columns, lines, malformed)


def _header(data: bytes, hints: Hints) -> Header | None:
    def understand(cells: list[str]) -> Roles | None:
        roles = roles_of(cells, hints.columns)
        return roles if box_of(roles) and roles.keys() >= hints.columns.keys() else None

    header = find_header(data, understand)
    if header and hints.columns:
        cells = [header.cells[header.roles[role]] for role in box_of(header.roles)]
        firsts = [cell.strip("[( ").replace(",", " ").split()[:1] or [""] for cell in cells]
        if (to_numbers([first for (first,) in firsts]) > -1e9).all():
            return replace(header, line=header.line - 1)
    return header


FORMAT = Format(
    ("csv", "tsv"),
    per_image=False,
    recognise=recognise,
    read=read,
    takes_columns=True,
    may_declare_splits=may_declare_splits,
)
