"""CSV with a box in each row: TensorFlow's, Open Images', keras-retinanet's or any other.

Arrow takes a while to import, so the modules that use it are imported only to read a file.
"""

import re
from collections.abc import Iterator
from functools import partial

from anchorsmith.files import to_utf8
from anchorsmith.formats.base import Format, Hints, Unreadable
from anchorsmith.formats.labels import Labels
from anchorsmith.formats.tables.columns import NO_COLUMNS, box_of, roles_with_box
from anchorsmith.formats.tables.sheet import TableHeader, TableRows, find_header, read_sheet
from anchorsmith.formats.text import NOT_UTF8, NUMBER
from anchorsmith.storage.image_header import is_image

RETINANET = {"image": 0, "xmin": 1, "ymin": 2, "xmax": 3, "ymax": 4, "class": 5}
REPLACEMENT = "\ufffd"
NUMBER_OR_EMPTY = re.compile(rf"[\[( ,]*({NUMBER}([\s,]|$)|$)")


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
    header = _header(data, hints)
    if not header:
        raise Unreadable(NO_COLUMNS)
    labels = to_labels(_checked_rows(data, header), is_one_image=hints.many_files)
    # A cell with a line end in it puts the rows out of step with the lines.
    if b'"' not in data or labels.lines.max(initial=0) >= data.rstrip().count(b"\n"):
        labels.texts = [data]
    return labels


def _checked_rows(data: bytes, header: TableHeader) -> Iterator[TableRows]:
    """Refuses names in another encoding, and points that may separate thousands."""
    import pyarrow.compute as pc

    from anchorsmith.formats.tables.cells import refuse_thousands

    may_be_garbled = (
        "image" in header.roles and not data.isascii() and REPLACEMENT.encode() not in data
    )
    for rows in read_sheet(data, header):
        columns = rows.columns
        if may_be_garbled and pc.any(pc.match_substring(columns["image"], REPLACEMENT)).as_py():
            raise Unreadable(NOT_UTF8)
        if header.separator == ";":
            for role in columns.keys() - {"image", "class", "split"}:
                refuse_thousands(columns[role], ".")
        yield rows


def _header(data: bytes, hints: Hints) -> TableHeader | None:
    """In a table without a header, the first row stands in for one, and is read as a row too."""
    header = find_header(data, partial(roles_with_box, given=hints.columns))
    if header and hints.columns:
        box_cells = [header.cells[header.roles[role]] for role in box_of(header.roles)]
        if all(map(NUMBER_OR_EMPTY.match, box_cells)):
            header.line -= 1
    if header or hints.columns:
        return header
    header = find_header(data, lambda cells: RETINANET if len(cells) > 2 else None)
    if header and _is_retinanet(header.cells):
        header.line -= 1
        return header
    return None


def _is_retinanet(cells: list[str]) -> bool:
    """Whether a row is an image, its corners and a class by name, or else an image alone."""
    image, *rest = map(str.strip, cells)
    are_numbers = [bool(re.fullmatch(NUMBER, cell)) for cell in rest]
    return is_image(image) and (are_numbers == [True] * 4 + [False] or rest == [""] * 5)


FORMAT = Format(
    ("csv", "tsv"),
    per_image=False,
    recognise=recognise,
    read=read,
    has_columns=has_columns,
    may_declare_splits=may_declare_splits,
)
