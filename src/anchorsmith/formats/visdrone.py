"""VisDrone: one text file an image. A row is left, top, width, height, score, class, two flags."""

import numpy as np

from anchorsmith.formats.base import Format, Hints
from anchorsmith.formats.labels import Images, Labels, skips_where
from anchorsmith.formats.rows import first_rows, split_rows
from anchorsmith.skips import Skip

CLASSES = (
    *("ignored region", "pedestrian", "people", "bicycle", "car", "van", "truck"),
    *("tricycle", "awning-tricycle", "bus", "motor", "others"),
)


def recognise(head: bytes) -> bool:
    return any(
        len(fields) == 8
        and all(field.lstrip(b"-").isdigit() for field in fields)
        and fields[4] in (b"0", b"1")
        and {*fields[6:]} <= {b"0", b"1", b"2"}
        for fields in first_rows(head)
    )


def read(files: list[bytes], hints: Hints) -> Labels:
    rows = split_rows(files)
    numbers = rows.columns(0, 6)
    numbers[rows.widths < 6] = np.nan
    known = np.isin(numbers[:, 5], range(len(CLASSES)))
    cases = (Skip.MALFORMED, ~known), (Skip.IGNORED, numbers[:, 4] == 0)
    return Labels(
        images=Images.one_a_file(len(files)),
        image=rows.files,
        corners=numbers[:, :4].copy(),
        layouts=("xywh",),
        normalized=False,
        class_names=CLASSES,
        classes=np.where(known, numbers[:, 5], 0).astype(np.int32),
        lines=rows.lines,
        skips=skips_where(len(rows), cases),
    )


FORMAT = Format(("txt",), per_image=True, recognise=recognise, read=read)
