"""YOLO: one text file an image, one object a row, in fractions of the image.

After the class, a row holds a box (centre and size) or a polygon, of which an oriented box is one.
A confidence may follow either; keypoints or whole-number attributes may follow a box.
"""

import re

import numpy as np

from anchorsmith.arrays import F64, Mask, any_in_row
from anchorsmith.formats.base import Format, Hints
from anchorsmith.formats.labels import (
    Images,
    Labels,
    skips_where,
    to_corners,
    to_numbers,
)
from anchorsmith.formats.rows import Rows, first_rows, split_rows
from anchorsmith.skips import Skip

LARGEST_FRACTION = 2.0
"""A box may stick out of its image; a value beyond this is in pixels."""

NOT_LABELS = re.compile(
    r"/(?:_?classes|predefined_classes|labels|labelmap|readme[^/]*|licen[cs]e|notes?|requirements)"
    r"\.txt$",
    re.IGNORECASE,
)


def recognise(head: bytes) -> bool:
    for fields in first_rows(head):
        numbers = to_numbers(fields)
        if len(fields) < 5 or np.isnan(numbers).any() or numbers[0] % 1:
            continue
        # Five or six pixel values are YOLO gone wrong. Longer rows of them are another format.
        fractions = np.abs(numbers[1:5]).max() <= LARGEST_FRACTION and b"." in b"".join(fields)
        if len(fields) <= 6 or fractions:
            return True
    return False


def select(files: list[str]) -> list[str]:
    return [
        path for path in files if path[-5].isdigit() or not NOT_LABELS.match(path, path.rfind("/"))
    ]


def read(files: list[bytes], hints: Hints) -> Labels:
    rows = split_rows(files)
    numbers = rows.columns(0, 5)
    class_ids, boxes = numbers[:, 0], numbers[:, 1:].copy()
    in_pixels = np.abs(boxes) > LARGEST_FRACTION
    corners = to_corners(boxes, "cxcywh")

    if (polygons := np.flatnonzero(_are_polygons(rows, hints))).size:
        corners[polygons] = rows.enclosing(polygons, 1, (rows.widths[polygons] - 1) // 2)
        in_pixels[polygons] = np.abs(corners[polygons]) > LARGEST_FRACTION

    has_class = (class_ids >= 0) & (class_ids < 2**31) & (class_ids == np.rint(class_ids))
    ids, classes = np.unique(np.where(has_class, class_ids, 0).astype(int), return_inverse=True)
    cases = (
        (Skip.MALFORMED, (rows.widths < 5) | ~has_class),
        (Skip.NOT_NORMALIZED, any_in_row(in_pixels) & ~any_in_row(np.isinf(numbers[:, 1:]))),
    )
    corners[rows.widths < 5] = np.nan
    return Labels(
        images=Images.one_a_file(len(files)),
        image=rows.files,
        corners=corners,
        normalized=True,
        class_names=[hints.class_names.get(id_, str(id_)) for id_ in ids.tolist()],
        classes=classes,
        lines=rows.lines,
        skips=skips_where(len(rows), cases),
    )


def _are_polygons(rows: Rows, hints: Hints) -> Mask:
    polygons: Mask = rows.widths >= 7
    if hints.keypoint_values:
        polygons &= ~np.isin(rows.widths - 5 - hints.keypoint_values, (0, 1))
    for width in np.unique(rows.widths[polygons]):
        these = np.flatnonzero(polygons & (rows.widths == width))
        rest = rows.numbers[rows.starts[these, None] + np.arange(5, width)]
        polygons[these] = ~(_are_attributes(rest) | _are_keypoints(rest))
    return polygons


def _are_attributes(rest: F64) -> Mask:
    """Whole numbers, one of them too large for a coordinate."""
    return np.asarray((rest == np.rint(rest)).all(axis=1) & (rest.max(axis=1) >= LARGEST_FRACTION))


def _are_keypoints(rest: F64) -> Mask:
    """Triples of x, y and a visibility of 0, 1 or 2.

    A polygon on the image's border has zeros and ones too, so a row that could be either needs a 2.
    """
    if rest.shape[1] % 3:
        return np.zeros(len(rest), bool)
    visibility = rest[:, 2::3]
    settled = (visibility == 2).any(axis=1) | (rest.shape[1] % 2 == 1)
    return np.asarray(np.isin(visibility, (0, 1, 2)).all(axis=1) & settled)


FORMAT = Format(("txt",), per_image=True, recognise=recognise, read=read, select=select)
