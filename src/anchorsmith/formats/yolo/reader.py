"""YOLO: one text file an image, one object a row, in fractions of the image.

After the class, a row holds a box (centre and size) or a polygon, of which an oriented box is one.
A confidence may follow either; keypoints or whole-number attributes may follow a box. A
tracker's rows have an identity between the class and the box.
"""

import re

import numpy as np

from anchorsmith.arrays import F64, Indices, Mask, any_in_row
from anchorsmith.formats.base import Hints
from anchorsmith.formats.labels import (
    Images,
    Labels,
    skips_where,
    to_corners,
    to_numbers,
)
from anchorsmith.formats.rows import Rows, first_rows, split_rows
from anchorsmith.formats.skips import Skip

LARGEST_FRACTION = 2.0
"""A box may stick out of its image; a value beyond this is in pixels."""

FEWEST_ROWS = 5
"""Of one length, before a pattern across them is taken to mean something."""

NOT_LABELS = re.compile(
    r"/(?:_?classes|predefined_classes|labels|labelmap|readme[^/]*|licen[cs]e|notes?|requirements)"
    r"\.txt$",
    re.IGNORECASE,
)


def recognise(head: bytes) -> bool:
    for fields in first_rows(head):
        numbers = to_numbers(fields)
        if len(fields) < 5 or np.isnan(numbers).any() or not numbers[0].is_integer():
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
    if (joined := _joined_boxes(rows)).size:
        rows = rows.in_pieces(joined, 5)
    numbers, has_extra = rows.columns(0, 5), np.zeros(len(rows), bool)
    if (sixes := np.flatnonzero(rows.widths == 6)).size:
        rest = rows.numbers[rows.starts[sixes, None] + np.arange(1, 6)]
        with_identity = (
            (rest[:, 0] % 1 == 0) & (np.abs(rest[:, 1:]) <= 1).all(axis=1) & (rest[:, 1] % 1 != 0)
        )
        numbers[sixes[with_identity], 1:] = rest[with_identity, 1:]
        has_extra[sixes] = ~with_identity & ((rest[:, 4] < 0) | (rest[:, 4] > 1))
    class_ids, boxes = numbers[:, 0], numbers[:, 1:]
    in_pixels = np.abs(boxes) > LARGEST_FRACTION
    corners = to_corners(boxes, hints.box_layout or "cxcywh")

    if (polygons := np.flatnonzero(_are_polygons(rows, hints))).size:
        corners[polygons] = rows.enclosing(polygons, 1, (rows.widths[polygons] - 1) // 2)
        in_pixels[polygons] = np.abs(corners[polygons]) > LARGEST_FRACTION

    has_class = (class_ids >= 0) & (class_ids < 2**31) & (class_ids == np.rint(class_ids))
    ids, classes = np.unique(np.where(has_class, class_ids, 0).astype(int), return_inverse=True)
    cases = (
        (Skip.MALFORMED, (rows.widths < 5) | ~has_class),
        (Skip.NOT_NORMALIZED, any_in_row(in_pixels) & ~any_in_row(np.isinf(numbers[:, 1:]))),
        (Skip.EXTRA_COLUMN, has_extra),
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
        texts=files,
    )


def _joined_boxes(rows: Rows) -> Indices:
    """The rows that are several boxes, each with a class and within the image."""
    found = [np.zeros(0, np.int64)]
    for width in np.unique(rows.widths[(rows.widths > 5) & (rows.widths % 5 == 0)]):
        these = np.flatnonzero(rows.widths == width)
        each = rows.numbers[rows.starts[these, None] + np.arange(width)].reshape(len(these), -1, 5)
        centres, sides = each[..., 1:3], each[..., 3:]
        inside = ((sides > 0) & (np.abs(centres - 0.5) + sides / 2 < 0.51)).all(axis=2)
        found.append(these[(inside & (each[..., 0] % 1 == 0)).all(axis=1)])
    return np.concatenate(found)


def _are_polygons(rows: Rows, hints: Hints) -> Mask:
    polygons: Mask = rows.widths >= 7
    if hints.keypoint_values:
        polygons &= ~np.isin(rows.widths - 5 - hints.keypoint_values, (0, 1))
    for width in np.unique(rows.widths[polygons]):
        these = np.flatnonzero(polygons & (rows.widths == width))
        numbers = rows.numbers[rows.starts[these, None] + np.arange(1, width)]
        boxes, rest = numbers[:, :4], numbers[:, 4:]
        if _are_tracks(rest) or _are_landmarks(boxes, rest):
            polygons[these] = False
        else:
            polygons[these] = ~(_are_attributes(rest) | _are_keypoints(rest))
    return polygons


def _are_attributes(rest: F64) -> Mask:
    """Whole numbers, one of them too large for a coordinate."""
    return np.asarray((rest == np.rint(rest)).all(axis=1) & (rest.max(axis=1) >= LARGEST_FRACTION))


def _are_keypoints(rest: F64) -> Mask:
    """Triples of x, y and a visibility of 0, 1 or 2.

    A polygon on the image's border has zeros and ones too, so a row that could be either needs a 2,
    or a 1 throughout.
    """
    if rest.shape[1] % 3:
        return np.zeros(len(rest), bool)
    visibility = rest[:, 2::3]
    settled = (
        (visibility == 2).any(axis=1) | (visibility == 1).all(axis=1) | (rest.shape[1] % 2 == 1)
    )
    return np.asarray(np.isin(visibility, (0, 1, 2)).all(axis=1) & settled)


def _are_tracks(rest: F64) -> bool:
    """A confidence and then an id, in every row."""
    ids = rest[:, -1]
    several = len(ids) >= FEWEST_ROWS or ids.max() > 1
    return rest.shape[1] == 2 and several and bool(((ids >= 1) & (ids % 1 == 0)).all())


def _are_landmarks(boxes: F64, rest: F64) -> bool:
    """Pairs of x and y with no `kpt_shape` to say so, as face detectors have.

    They lie within the box that the first four numbers give. So may a small polygon, but then its
    second point, which is the box's size, lies there too.
    """
    if rest.shape[1] % 2 or len(rest) < FEWEST_ROWS:
        return False
    points = np.hstack((boxes[:, 2:], rest)).reshape(len(rest), -1, 2)
    within = np.asarray((np.abs(points - boxes[:, None, :2]) <= 0.6 * boxes[:, None, 2:]).all(2))
    absent = (points[:, 1:] <= 0).all(axis=2)
    return bool((within[:, 1:] | absent).all(axis=1).mean() > 0.9 and within[:, 0].mean() < 0.5)
