"""Parquet, with a box a row as in CSV, or an image a row as on the Hugging Face Hub."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np

from anchorsmith.environment import load
from anchorsmith.formats import huggingface
from anchorsmith.formats.base import Format, Hints, Unreadable
from anchorsmith.formats.labels import Labels
from anchorsmith.formats.tables.columns import NO_COLUMNS, box_of, roles_of
from anchorsmith.formats.tables.sheet import Batch
from anchorsmith.formats.text import values_of
from anchorsmith.storage.image_header import image_size
from anchorsmith.storage.limits import Limits

ROWS_A_BATCH = 32_768


def may_declare_splits(source: BinaryIO, hints: Hints) -> bool:
    with _opened(source) as file:
        return "split" in roles_of(file.schema_arrow.names, hints.columns)


def read(source: BinaryIO, hints: Hints) -> Labels:
    from anchorsmith.formats.tables.table import to_labels

    with _opened(source) as file:
        _check_limits(file.metadata, source.seek(0, io.SEEK_END))
        names = file.schema_arrow.names
        roles = roles_of(names, hints.columns)
        if box_of(roles) and roles.keys() >= hints.columns.keys():
            return to_labels(
                _batches(file, {role: names[place] for role, place in roles.items()}), False
            )
        if "objects" in names and not hints.columns:
            return huggingface.from_records(enumerate(_records(file), 1))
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


def _batches(file: Any, names: dict[str, str]) -> Iterator[Batch]:
    done = 0
    for batch in file.iter_batches(
        ROWS_A_BATCH, columns=list({*names.values()}), use_threads=False
    ):
        lines = np.arange(done, done := done + len(batch)) + 1
        yield {role: batch[name] for role, name in names.items()}, lines, np.zeros(len(lines), bool)


def _check_limits(metadata: Any, stored_bytes: int) -> None:
    limits = load(Limits)
    limits.check("max_boxes", metadata.num_rows, "the number of rows in a Parquet file")
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    expanded = max(sum(group.total_byte_size for group in groups), metadata.num_rows * 32)
    limits.check_expansion(expanded, stored_bytes, "a Parquet file")


def _records(file: Any) -> Iterator[dict[str, Any]]:
    wanted = {"objects", "file_name", "width", "height"}
    if "width" not in file.schema_arrow.names:
        wanted.add("image")
    columns = [name for name in file.schema_arrow.names if name in wanted]
    for batch in file.iter_batches(64, columns=columns, use_threads=False):
        for record in batch.to_pylist():
            if isinstance(image := values_of(record.get("image"), "bytes")[0], bytes):
                record["width"], record["height"] = image_size(io.BytesIO(image))
            yield record


FORMAT = Format(
    ("parquet",),
    per_image=False,
    recognise=lambda head: head.startswith(b"PAR1"),
    read=read,
    streams=True,
    has_columns=lambda head, _: head.startswith(b"PAR1"),
    may_declare_splits=may_declare_splits,
)
