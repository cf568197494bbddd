"""Parquet, with a box a row as in CSV, or an image a row as on the Hugging Face Hub."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np

from anchorsmith.environment import load
from anchorsmith.formats import huggingface
from anchorsmith.formats.base import Format, Hints, Unreadable
from anchorsmith.formats.labels import Labels
from anchorsmith.formats.tables.columns import NO_COLUMNS, box_of, roles_of
from anchorsmith.formats.text import values_of
from anchorsmith.storage.image_header import image_size
from anchorsmith.storage.limits import Limits


def read(files: list[bytes], hints: Hints) -> Labels:
    import pyarrow as pa
    from pyarrow import parquet

    from anchorsmith.formats.tables.table import to_labels

    try:
        file = parquet.ParquetFile(pa.BufferReader(files[0]))
        _check_limits(file.metadata, len(files[0]))
        names = file.schema_arrow.names
        roles = roles_of(names, hints.columns)
        if not box_of(roles) or not roles.keys() >= hints.columns.keys():
            if "objects" in names and not hints.columns:
                return huggingface.from_records(enumerate(_records(file), 1))
            raise Unreadable(NO_COLUMNS)
        table = file.read([names[place] for place in set(roles.values())], use_threads=False)
        columns = {role: table[names[place]] for role, place in roles.items()}
        return to_labels(columns, np.arange(1, len(table) + 1), np.zeros(len(table), bool))
    except (pa.ArrowException, OSError) as error:
        raise Unreadable(str(error)) from None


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
    for batch in file.iter_batches(256, columns=columns, use_threads=False):
        for record in batch.to_pylist():
            if isinstance(image := values_of(record.get("image"), "bytes")[0], bytes):
                record["width"], record["height"] = image_size(io.BytesIO(image))
            yield record


FORMAT = Format(
    ("parquet",),
    per_image=False,
    recognise=lambda head: head.startswith(b"PAR1"),
    read=read,
    takes_columns=True,
    may_declare_splits=lambda head: len(head) < 1 << 16,
)
