"""CSV with a box a row: TensorFlow's, Open Images', keras-retinanet's, or any other by mapping."""

import re
from collections.abc import Iterator
from dataclasses import replace

from anchorsmith.files import to_utf8
from anchorsmith.formats.base import Format, Hints, Unreadable
from anchorsmith.formats.labels import Labels, to_numbers
from anchorsmith.formats.tables.columns import NO_COLUMNS, Roles, box_of, roles_of
from anchorsmith.formats.tables.sheet import Batch, Header, find_header, read_sheet
from anchorsmith.formats.text import NOT_UTF8, NUMBER
from anchorsmith.storage import paths
from anchorsmith.storage.image_header import IMAGE_SUFFIXES

RETINANET = {"image": 0, "xmin": 1, "ymin": 2, "xmax": 3, "ymax": 4, "class": 5}
REPLACEMENT = "\ufffd"


def recognise(head: bytes) -> bool:
    header = _header(head, Hints())
    # Open Images repeats its boxes in the table of masks.
    return header is not None and "MaskPath" not in header.cells


def has_columns(head: bytes, hints: Hints) -> bool:
    return _header(head, hints) is not None


def may_declare_splits(head: bytes, hints: Hints) -> bool:
    header = _header(head, hints)
    return header is not None and "split" in header.roles


def read(files: list[bytes], hints: Hints) -> Labels:
    from anchorsmith.formats.tables.table import to_labels

    data = to_utf8(files[0])
    if not (header := _header(data, hints)):
        raise Unreadable(NO_COLUMNS)
    labels = to_labels(_checked(data, header), hints.many_files)
    # A cell with a line end in it puts the rows out of step with the lines.
    if b'"' not in data or labels.lines.max(initial=0) >= data.rstrip().count(b"\n"):
        labels.texts = [data]
    return labels


def _checked(data: bytes, header: Header) -> Iterator[Batch]:
    import pyarrow.compute as pc

    from anchorsmith.formats.tables.cells import refuse_thousands

    may_be_garbled = (
        "image" in header.roles and not data.isascii() and REPLACEMENT.encode() not in data
    )
    for batch in read_sheet(data, header):
        columns = batch[0]
        if may_be_garbled and pc.any(pc.match_substring(columns["image"], REPLACEMENT)).as_py():
            raise Unreadable(NOT_UTF8)
        for role in columns.keys() - {"image", "class", "split"} if header.separator == ";" else ():
            refuse_thousands(columns[role], ".")
        yield batch


def _header(data: bytes, hints: Hints) -> Header | None:
    def understand(cells: list[str]) -> Roles | None:
        roles = roles_of(cells, hints.columns)
        return roles if box_of(roles) and roles.keys() >= hints.columns.keys() else None

    header = find_header(data, understand)
    if header and hints.columns:
        cells = [header.cells[header.roles[role]] for role in box_of(header.roles)]
        firsts = [cell.strip("[( ").replace(",", " ").split()[:1] or ["0"] for cell in cells]
        if (to_numbers([first for (first,) in firsts]) > -1e9).all():
            return replace(header, line=header.line - 1)
    if not (header or hints.columns):
        first = find_header(data, lambda cells: RETINANET if len(cells) > 2 else None)
        if first and _is_retinanet(first.cells):
            return replace(first, line=first.line - 1)
    return header


def _is_retinanet(cells: list[str]) -> bool:
    """An image, its corners and a class by name; or an image alone. A number there is in doubt."""
    if len(cells) != len(RETINANET) or paths.suffix(cells[0].strip()) not in IMAGE_SUFFIXES:
        return False
    are_numbers = [bool(re.fullmatch(NUMBER, cell.strip())) for cell in cells[1:]]
    return are_numbers == [True] * 4 + [False] or not any(cells[1:])


FORMAT = Format(
    ("csv", "tsv"),
    per_image=False,
    recognise=recognise,
    read=read,
    has_columns=has_columns,
    may_declare_splits=may_declare_splits,
)
