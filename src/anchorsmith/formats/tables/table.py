"""Turns the columns of a CSV or Parquet table into labels."""

import re
from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from anchorsmith.arrays import F64
from anchorsmith.formats.collector import BoxColumns
from anchorsmith.formats.labels import Labels, are_fractions, skips_where
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.tables.cells import (
    Column,
    blank,
    box_lists,
    flags,
    is_text,
    numbers,
    words,
)
from anchorsmith.formats.tables.columns import BOXES, box_of
from anchorsmith.formats.tables.images import TableImages
from anchorsmith.formats.tables.sheet import Batch

TOTAL = re.compile(
    r"(grand |sub)?totals?|sum|summe|gesamt|mean|average|合计|总计|合計", re.IGNORECASE
)
SEVERAL_BOXES = r"\d[ ,]+[-\d].*[;|]|[\])]\s*,?\s*[\[(]"
BETWEEN_BOXES = r"[;|]|[\])]\s*,?\s*[\[(]"
NO_BOX = ("no_box", "[]", "")


def to_labels(batches: Iterable[Batch], is_one_image: bool) -> Labels:
    """A row with an image and no box is an image without objects.

    `is_one_image` is for a table that names none: else each row is taken for an image of its own.
    """
    boxes, images, box, size_roles = BoxColumns(), TableImages(), next(iter(BOXES)), None
    for columns, lines, malformed in map(_a_box_a_row, batches):
        box = box_of(dict.fromkeys(columns, 0))
        if box == ("bbox",):
            values, wrong_length = box_lists(columns["bbox"])
        else:
            values, wrong_length = (
                np.column_stack([numbers(columns[role]) for role in box]),
                malformed,
            )
        has_box = malformed | np.any([~blank(columns[role]) for role in box], axis=0)
        used = has_box | (~blank(columns["image"]) if "image" in columns else False)
        if size_roles is None:
            size_roles = _size_roles(columns, values if box[-1] == "ymax" else None)
        image = images.add(columns, size_roles, used & ~malformed, lines, is_one_image)
        class_names, classes = words(columns.get("class"), len(lines))
        classes = np.array([boxes.class_places[name] for name in class_names])[classes]
        cases = (
            (Skip.MALFORMED, malformed | wrong_length),
            (Skip.CROWD, flags(columns, "crowd", lines)),
        )
        rest = (
            image,
            classes,
            lines,
            skips_where(len(lines), cases),
            flags(columns, "difficult", lines),
        )
        boxes.extend(values[has_box], *(each[has_box] for each in rest))
    pa.default_memory_pool().release_unused()
    (merged, places), last = images.merged(), images.last
    del images
    pa.default_memory_pool().release_unused()
    labels = boxes.labels(merged, False, BOXES[box])
    labels.image[:] = places[labels.image]
    labels.normalized = are_fractions(labels.corners)
    return _without_totals(labels, int(places[last]))


def _a_box_a_row(batch: Batch) -> Batch:
    """Some tables hold all the boxes of an image in one cell."""
    columns, lines, malformed = batch
    if (cells := columns.get("bbox")) is None or not is_text(cells):
        return batch
    cells = pc.if_else(pc.is_in(cells, pa.array(NO_BOX, cells.type)), None, cells)
    several = pc.fill_null(pc.match_substring_regex(cells, SEVERAL_BOXES), False)
    if not pc.any(several).as_py():
        return {**columns, "bbox": cells}, lines, malformed
    cells = pc.utf8_trim(pc.fill_null(cells, ""), ";| ")
    pieces = pc.split_pattern(
        pc.if_else(several, pc.replace_substring_regex(cells, BETWEEN_BOXES, "\n"), cells), "\n"
    )
    rows, cells = np.array(pc.list_parent_indices(pieces)), pc.list_flatten(pieces)
    spread = {role: column.take(rows) for role, column in columns.items()}
    return (
        spread | {"bbox": pc.if_else(pc.equal(cells, ""), None, cells)},
        lines[rows],
        malformed[rows],
    )


def _without_totals(labels: Labels, last_image: int) -> Labels:
    """A spreadsheet's last row may add up the others. It is named so, or it has their sums."""
    if len(labels.images.files) < 2 or len(own := np.flatnonzero(labels.image == last_image)) > 1:
        return labels
    name = labels.images.names[last_image]
    is_total = bool(TOTAL.fullmatch(name.rstrip(": ")))
    if len(own) and len(labels.image) > 3 and not is_total:
        sums = np.array(
            [column.sum(dtype=float, where=column == column) for column in labels.corners.T]
        )
        agrees = np.isclose(2 * labels.corners[own[0]].astype(float), sums, rtol=1e-3) & (sums > 0)
        is_total = agrees.all() or (agrees.any() and not name)
    if not is_total:
        return labels
    labels = labels.of_images(np.arange(len(labels.images.files)) != last_image)
    labels.notes.append("the last row holds totals, and is not a box")
    return labels


def _size_roles(columns: Mapping[str, Column], corners: F64 | None) -> tuple[str, ...]:
    """`width` and `height` are the image's, unless the corners show them to be the box's."""
    for roles in (("image_width", "image_height"), ("width", "height")):
        if columns.keys() >= set(roles):
            if "width" in roles and corners is not None:
                sizes = np.column_stack([numbers(columns[role]) for role in roles])
                slack = 1e-3 if are_fractions(corners) else 1.01
                as_box = (np.abs(corners[:, 2:] - corners[:, :2] - sizes) <= slack).all(axis=1)
                as_image = (corners[:, 2:] <= sizes + slack).all(axis=1) & (sizes > 1).all(axis=1)
                if as_box.sum() > as_image.sum():
                    break
            return roles
    return ()
