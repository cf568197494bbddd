"""YOLO's label files: one for each image, with an object in each row, in fractions of the image.

After the class, a row holds a box (centre and size) or a polygon, of which an oriented box is one.
A confidence may follow either. Keypoints, an identity or other whole numbers may follow a box.
`meaning.py` tells those from a polygon where a row alone cannot.
"""

from collections.abc import Iterator

import numpy as np

from anchorsmith.arrays import F64, Indices, any_in_row
from anchorsmith.formats.base import Hints
from anchorsmith.formats.labels import Images, Labels, skips_where, to_corners, to_numbers
from anchorsmith.formats.rows import Rows, first_rows, split_rows
from anchorsmith.formats.skips import Skip

LARGEST_FRACTION = 2.0
"""A box may stick out of its image. A value beyond this is in pixels."""


def recognise(head: bytes) -> bool:
    for fields in first_rows(head):
        numbers = to_numbers(fields)
        if len(fields) < 5 or np.isnan(numbers).any() or not numbers[0].is_integer():
            continue
        # Five or six pixel values are YOLO gone wrong. Longer rows of them are another format.
        are_fractions = np.abs(numbers[1:5]).max() <= LARGEST_FRACTION and "." in "".join(fields)
        if len(fields) <= 6 or are_fractions:
            return True
    return False


def read(files: list[bytes], hints: Hints) -> Labels:
    rows = split_rows(files)
    numbers = rows.columns(0, 6)
    class_ids, first, second, _, _, sixth = numbers.T
    boxes = numbers[:, 1:5]
    corners = to_corners(boxes, hints.box_layout or "cxcywh")
    in_pixels = np.abs(boxes) > LARGEST_FRACTION

    is_several = np.zeros(len(boxes), bool)
    for these, values in _long_rows(rows, hints):
        _, width = values.shape
        is_whole = values % 1 == 0
        if width % 5 == 0:
            # Boxes that lost their line ends have a whole number in every fifth place.
            is_several[these] = (is_whole == (np.arange(width) % 5 == 0)).all(axis=1)
        # No coordinate is so large, so this is a visibility, an identity or an attribute.
        is_polygon = ~(is_whole & (values >= LARGEST_FRACTION))[:, 5:].any(axis=1)
        # A confidence may follow the last point.
        xs = values[is_polygon, 1:-1:2]
        ys = values[is_polygon, 2::2]
        around = np.column_stack((xs.min(1), ys.min(1), xs.max(1), ys.max(1)))
        polygons = these[is_polygon]
        corners[polygons] = around
        in_pixels[polygons] = np.abs(around) > LARGEST_FRACTION
    is_short = rows.widths < 5
    corners[is_short] = np.nan

    # A sixth number is a confidence, unless it is out of range or an identity comes before the box.
    has_identity = (first % 1 == 0) & (second % 1 != 0)
    has_extra = (rows.widths == 6) & (has_identity | (np.abs(sixth - 0.5) > 0.5))
    has_class = (class_ids >= 0) & (class_ids < 2**31) & (class_ids == np.rint(class_ids))
    ids, classes = np.unique(np.where(has_class, class_ids, 0).astype(int), return_inverse=True)
    cases = (
        (Skip.MALFORMED, is_short | ~has_class | is_several),
        (Skip.EXTRA_COLUMN, has_extra & ~in_pixels[:, 3]),
        (Skip.NOT_NORMALIZED, any_in_row(in_pixels) & ~any_in_row(np.isinf(boxes))),
    )
    return Labels(
        images=Images.one_a_file(len(files)),
        image=rows.files,
        corners=corners,
        normalized=True,
        class_names=[hints.class_names.get(id_, str(id_)) for id_ in ids.tolist()],
        classes=classes,
        lines=rows.lines,
        skips=skips_where(len(corners), cases),
        texts=files,
    )


def _long_rows(rows: Rows, hints: Hints) -> Iterator[tuple[Indices, F64]]:
    """Yields the rows that may be polygons, a width at a time: their places, and their numbers."""
    widths = rows.widths
    keypoints = hints.keypoint_values
    for width in np.unique(widths[widths >= 7]):
        # A confidence may follow the keypoints.
        if not (keypoints and width - 5 - keypoints in (0, 1)):
            these = np.flatnonzero(widths == width)
            yield these, rows.columns(0, width, these)
