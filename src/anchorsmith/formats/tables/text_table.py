"""Text with a box a row for many images, as MOT has it, in columns that the user numbers."""

from functools import partial

from anchorsmith.formats.base import Format, Hints
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.labels import Labels, are_fractions
from anchorsmith.formats.tables.text_rows import Columns, add, has_columns


def read(files: list[bytes], hints: Hints) -> Labels:
    columns, found, images = Columns(hints), Collector(), dict[str, int]()
    for line, row in columns.rows(files[0]):
        name, split = row.get("image", ""), row.get("split", "")
        if (key := f"{split} {name}" if split else name) not in images:
            images[key] = found.image(
                name, row.get("image_width"), row.get("image_height"), split=split
            )
        add(found, images[key], row, line)
    labels = found.labels(layouts=columns.layouts, texts=files)
    labels.normalized = are_fractions(labels.corners)
    return labels


FORMAT = Format(
    ("txt",),
    per_image=False,
    recognise=lambda _: False,
    read=read,
    has_columns=partial(has_columns, with_image=True),
    may_declare_splits=lambda _, hints: "split" in hints.columns,
)
