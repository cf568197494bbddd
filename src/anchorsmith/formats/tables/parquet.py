"""Parquet, with a box in each row as in CSV, or an image in each row as on the Hugging Face Hub."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np

from anchorsmith.environment import load
from anchorsmith.formats import huggingface
from anchorsmith.formats.base import Format, Hints, Unreadable
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.labels import Labels
from anchorsmith.formats.tables.columns import NO_COLUMNS, roles_of, roles_with_box
from anchorsmith.formats.tables.sheet import TableRows
from anchorsmith.formats.text import Json, values_of
from anchorsmith.storage.image_header import image_size
from anchorsmith.storage.limits import Limits

ROWS_A_BATCH = 32_768
RECORDS_A_BATCH = 64
"""Fewer than of plain rows, since each may hold an image."""
BYTES_A_ROW = 32
"""The memory that a row takes at least, however well it is compressed."""


def recognise(head: bytes, hints: object = None) -> bool:
    return head.startswith(b"PAR1")


def may_declare_splits(source: BinaryIO, hints: Hints) -> bool:
    with _opened(source) as file:
        return "split" in roles_of(file.schema_arrow.names, hints.columns)


def read(source: BinaryIO, hints: Hints) -> Labels:
    from anchorsmith.formats.tables.table import to_labels

    with _opened(source) as file:
        _check_limits(file.metadata, source.seek(0, io.SEEK_END))
        names = file.schema_arrow.names
        roles = roles_with_box(names, hints.columns)
        if roles:
            name_of_role = {role: names[place] for role, place in roles.items()}
            return to_labels(_rows(file, name_of_role), is_one_image=False)
        if "objects" in names and not hints.columns:
            return huggingface.from_records(enumerate(_records(file, names), 1), Collector())
        raise Unreadable(NO_COLUMNS)


@contextmanager
def _opened(source: BinaryIO) -> Iterator[Any]:
    import pyarrow as pa
    from pyarrow import parquet

    try:
        yield parquet.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False)
    except (pa.ArrowException, OSError) as error:
        # Arrow's own OSError, for damage, has no number.
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        raise Unreadable(str(error)) from None


def _check_limits(metadata: Any, stored_bytes: int) -> None:
    limits = load(Limits)
    limits.check("max_boxes", metadata.num_rows)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    expanded = max(sum(group.total_byte_size for group in groups), metadata.num_rows * BYTES_A_ROW)
    limits.check_expansion(expanded, stored_bytes, "a Parquet file")


def _rows(file: Any, name_of_role: dict[str, str]) -> Iterator[TableRows]:
    line = 1
    wanted = list(set(name_of_role.values()))
    for batch in file.iter_batches(ROWS_A_BATCH, columns=wanted, use_threads=False):
        columns = {role: batch[name] for role, name in name_of_role.items()}
        yield TableRows(columns, line + np.arange(len(batch)), np.zeros(len(batch), bool))
        line += len(batch)


def _records(file: Any, names: list[str]) -> Iterator[Json]:
    # The images are read only if nothing else gives their sizes.
    wanted = {"objects", "file_name", "height", "width" if "width" in names else "image"}
    columns = list(wanted.intersection(names))
    for batch in file.iter_batches(RECORDS_A_BATCH, columns=columns, use_threads=False):
        for record in batch.to_pylist():
            (image,) = values_of(record.get("image"), "bytes")
            if isinstance(image, bytes):
                record["width"], record["height"] = image_size(io.BytesIO(image))
            yield record


FORMAT = Format(
    ("parquet",),
    per_image=False,
    recognise=recognise,
    read=read,
    streams=True,
    has_columns=recognise,
    may_declare_splits=may_declare_splits,
)
