"""Turns the rows of a CSV or Parquet table into labels."""

from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa

from anchorsmith.arrays import F64
from anchorsmith.formats.collector import BoxColumns
from anchorsmith.formats.labels import Labels, are_fractions, skips_where
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.tables.cells import (
    Column,
    as_text,
    box_lists,
    filled,
    flags,
    numbers,
    words,
)
from anchorsmith.formats.tables.columns import BOXES, box_of
from anchorsmith.formats.tables.images import TableImages
from anchorsmith.formats.tables.sheet import TableRows
from anchorsmith.formats.tables.totals import without_totals


def to_labels(batches: Iterable[TableRows], is_one_image: bool) -> Labels:
    """A row with an image and no box is an image without objects.

    A table without a column of images is one image if `is_one_image`, and else each row is one.
    """
    boxes = BoxColumns()
    images = TableImages()
    box_roles = next(iter(BOXES))
    size_roles = None
    is_named = True
    for columns, lines, malformed in batches:
        count = len(lines)
        box_roles = box_of(columns)
        if box_roles == ("bbox",):
            values, wrong_length = box_lists(columns["bbox"])
        else:
            values = _side_by_side(columns, box_roles)
            wrong_length = malformed
        has_box = malformed | np.any([filled(columns[role]) for role in box_roles], axis=0)

        names = as_text(columns.get("image"), count)
        has_image = has_box
        if "image" in columns:
            has_image = has_box | filled(columns["image"])
        elif is_one_image:
            is_named = False
        else:
            names = pa.array([f"line {line}" for line in lines.tolist()], names.type)
        if size_roles is None:
            size_roles = _size_roles(columns, values if "ymax" in box_roles else None)
        sizes = _side_by_side(columns, size_roles) if size_roles else np.zeros((count, 2))
        splits = as_text(columns.get("split"), count)
        rows = np.flatnonzero(has_image & ~malformed)
        image = np.zeros(count, np.int32)
        image[rows] = images.add(names.take(rows), splits.take(rows), sizes[rows])

        class_names, class_of_row = words(columns.get("class"), count)
        classes = boxes.classes.of(class_names)[class_of_row]
        is_crowd = flags(columns.get("crowd"), count)
        skips = skips_where(
            count, ((Skip.MALFORMED, malformed | wrong_length), (Skip.CROWD, is_crowd))
        )
        difficult = flags(columns.get("difficult"), count)
        boxes.extend(*(each[has_box] for each in (values, image, classes, lines, skips, difficult)))

    # Arrow keeps what it has freed, which would add to the peak of all that follows.
    release_memory = pa.default_memory_pool().release_unused
    release_memory()
    merged, places = images.merged()
    del images
    release_memory()
    if not is_named:
        merged.names = ()
    labels = boxes.labels(merged, False, BOXES[box_roles])
    labels.image[:] = places[labels.image]
    labels.normalized = are_fractions(labels.corners)
    return without_totals(labels)


def _side_by_side(columns: Mapping[str, Column], roles: tuple[str, ...]) -> F64:
    return np.column_stack([numbers(columns[role]) for role in roles])


def _size_roles(columns: Mapping[str, Column], corners: F64 | None) -> tuple[str, ...]:
    """Returns the roles that give the image's size, if any do.

    `width` and `height` are the image's, unless the corners show them to be the box's.
    """
    if columns.keys() >= {"image_width", "image_height"}:
        return "image_width", "image_height"
    if "width" not in columns:
        return ()
    roles = "width", "height"
    if corners is None:
        return roles
    sizes = _side_by_side(columns, roles)
    first, last = np.hsplit(corners, 2)
    slack = 1e-3 if are_fractions(corners) else 1.01
    fit_box = (np.abs(last - first - sizes) <= slack).all(axis=1)
    fit_image = ((last <= sizes + slack) & (sizes > 1)).all(axis=1)
    return () if fit_box.sum() > fit_image.sum() else roles
