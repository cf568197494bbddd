"""VisDrone: one text file an image. A row is left, top, width, height, score, class, two flags."""

import numpy as np

from anchorsmith.formats.base import Format, Hints
from anchorsmith.formats.labels import Images, Labels, skips_where, to_numbers
from anchorsmith.formats.rows import first_rows, split_rows
from anchorsmith.formats.skips import Skip

CLASSES = (
    *("ignored region", "pedestrian", "people", "bicycle", "car", "van", "truck"),
    *("tricycle", "awning-tricycle", "bus", "motor", "others"),
)


def recognise(head: bytes) -> bool:
    for row in map(to_numbers, first_rows(head)):
        if len(row) == 8 and (row == np.rint(row)).all():
            *_, score, _, truncation, occlusion = row
            if score in (0, 1) and {truncation, occlusion} <= {0, 1, 2}:
                return True
    return False


def read(files: list[bytes], hints: Hints) -> Labels:
    rows = split_rows(files)
    numbers = rows.columns(0, 6)
    # The flags may be left out. In a row of seven, an empty cell has shifted the others.
    numbers[~np.isin(rows.widths, (6, 8))] = np.nan
    *_, scores, classes = numbers.T
    is_known = np.isin(classes, range(len(CLASSES)))
    cases = (Skip.MALFORMED, ~is_known), (Skip.IGNORED, scores == 0)
    return Labels(
        images=Images.one_a_file(len(files)),
        image=rows.files,
        corners=numbers[:, :4].copy(),
        layouts=("xywh",),
        normalized=False,
        class_names=CLASSES,
        classes=np.where(is_known, classes, 0).astype(np.int32),
        lines=rows.lines,
        skips=skips_where(len(numbers), cases),
        texts=files,
    )


FORMAT = Format(("txt",), per_image=True, recognise=recognise, read=read)
