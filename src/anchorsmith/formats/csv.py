"""CSV with a box a row: TensorFlow's, Open Images', or any other through a mapping of columns."""

from dataclasses import replace

from anchorsmith.formats.base import Format, Hints, Unreadable
from anchorsmith.formats.columns import Roles, box_of, roles_of
from anchorsmith.formats.labels import Labels, to_numbers
from anchorsmith.formats.sheet import Header, find_header, read_sheet
from anchorsmith.formats.text import utf8

NO_COLUMNS = (
    "no columns give a box; name or number them, as in "
    "--columns image=1,xmin=2,ymin=3,xmax=4,ymax=5,class=6"
)


def recognise(head: bytes) -> bool:
    header = _header(head, Hints())
    # Open Images repeats its boxes in the table of masks.
    return header is not None and "MaskPath" not in header.cells


def may_declare_splits(head: bytes) -> bool:
    header = _header(head, Hints())
    return header is not None and "split" in header.roles


def read(files: list[bytes], hints: Hints) -> Labels:
    from anchorsmith.formats.table import refuse_thousands, to_labels

    data = utf8(files[0])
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
    may_declare_splits=may_declare_splits,
)
