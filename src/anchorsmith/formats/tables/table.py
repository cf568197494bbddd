"""Turns the columns of a CSV or Parquet table into labels."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from anchorsmith.arrays import F64, Indices, Mask
from anchorsmith.formats.base import Unreadable
from anchorsmith.formats.labels import Images, Labels, are_fractions, skips_where, to_numbers
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.tables.columns import BOXES, box_of

Column = Any
REWRITES = (
    # Separators of thousands that leave no doubt: 1 024, 1'024, 1,024.5 and 1.024,5.
    (r"^(-?\d{1,3})[ '\x{a0}\x{202f}](\d{3}([.,]\d+)?)$", r"\1\2"),
    (r"^(-?\d{1,3}),(\d{3}\.\d+)$", r"\1\2"),
    (r"^(-?\d{1,3})\.(\d{3},\d+)$", r"\1\2"),
    (",", "."),
)
THOUSANDS = r"^[1-9]\d{0,2}(%s\d{3})+$"


def to_labels(columns: Mapping[str, Column], lines: Indices, malformed: Mask) -> Labels:
    """`columns` is by role. A row with an image and no box is an image without objects."""
    box = box_of(dict.fromkeys(columns, 0))
    if box == ("bbox",):
        values, wrong_length = _lists(columns["bbox"])
    else:
        values, wrong_length = np.column_stack([numbers(columns[role]) for role in box]), malformed
    has_box = malformed | np.any([~_blank(columns[role]) for role in box], axis=0)
    used = has_box | (~_blank(columns["image"]) if "image" in columns else False)

    sizes = _image_sizes(columns, values if box[-1] == "ymax" else None, len(lines))
    image, images = _images(columns, sizes, np.flatnonzero(used & ~malformed), lines)
    class_names, classes = _words(columns.get("class"), len(lines))
    cases = (
        (Skip.MALFORMED, malformed | wrong_length),
        (Skip.CROWD, _flags(columns, "crowd", lines)),
    )
    return Labels(
        images=images,
        image=image[has_box],
        corners=values[has_box],
        layouts=BOXES[box],
        normalized=are_fractions(values),
        class_names=class_names,
        classes=classes[has_box],
        lines=lines[has_box],
        skips=skips_where(len(lines), cases)[has_box],
        difficult=_flags(columns, "difficult", lines)[has_box],
    )


def numbers(column: Column) -> F64:
    """NaN for a cell that is not a number. A comma in a number is a decimal comma."""
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        try:
            column = pc.cast(column, pa.float64())
        except pa.ArrowInvalid:
            column = pc.utf8_trim_whitespace(column)
            refuse_thousands(column, ",")
            for pattern, plain in REWRITES:
                column = pc.replace_substring_regex(column, pattern, plain)
    try:
        return np.array(pc.cast(column, pa.float64(), safe=False), np.float64)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return to_numbers(column.to_pylist())


def refuse_thousands(column: Column, mark: str) -> None:
    """Where every `mark` has three digits after it, it may as well group thousands."""
    marked = pc.filter(column, pc.match_substring(column, mark))
    if len(marked) and pc.all(pc.match_substring_regex(marked, THOUSANDS % f"[{mark}]")).as_py():
        raise Unreadable(
            f"{marked[0].as_py()} may be thousands or a decimal; save the numbers without "
            "separators of thousands, or with another number of decimals"
        )


def _lists(column: Column) -> tuple[F64, Mask]:
    """Cells that hold a whole box, as a list or as text such as `[1, 2, 3, 4]`."""
    if not pa.types.is_nested(column.type):
        text = pc.utf8_trim(pc.cast(column, pa.string()), "[]() ")
        column = pc.split_pattern_regex(text, r"[,;\s]+")
    whole = np.array(pc.fill_null(pc.list_value_length(column), 0)) == 4
    values = np.full((len(column), 4), np.nan)
    values[whole] = numbers(pc.list_flatten(pc.filter(column, whole))).reshape(-1, 4)
    return values, ~whole


def _image_sizes(columns: Mapping[str, Column], corners: F64 | None, rows: int) -> F64:
    """`width` and `height` are the image's, unless the corners show them to be the box's."""
    for width, height in (("image_width", "image_height"), ("width", "height")):
        if width in columns and height in columns:
            sizes = np.column_stack((numbers(columns[width]), numbers(columns[height])))
            if width == "width" and corners is not None:
                slack = 1e-3 if are_fractions(corners) else 1.01
                as_box = (np.abs(corners[:, 2:] - corners[:, :2] - sizes) <= slack).all(axis=1)
                as_image = (corners[:, 2:] <= sizes + slack).all(axis=1) & (sizes > 1).all(axis=1)
                if as_box.sum() > as_image.sum():
                    break
            return sizes
    return np.zeros((rows, 2))


def _images(
    columns: Mapping[str, Column], sizes: F64, used: Indices, lines: Indices
) -> tuple[Indices, Images]:
    """Each row's image, and the images. Rows of one name, size and split share an image."""
    split_names, split = _words(columns.get("split"), len(lines))
    names, name = _words(columns.get("image"), len(lines))
    if "image" not in columns:
        names, name = [f"line {line}" for line in lines.tolist()], np.arange(len(lines))
    width, height = np.nan_to_num(sizes, posinf=0, neginf=0).astype(np.int64).T
    keys = ((name.astype(np.int64) * len(split_names) + split) << 32) + width * 65_537 + height
    if not used.size:
        used = np.arange(len(lines))[:1]
    _, first_used, places = np.unique(keys[used], return_index=True, return_inverse=True)
    image, firsts = np.zeros(len(lines), np.int32), used[first_used]
    image[used] = places
    return image, Images(
        np.zeros(len(firsts), np.int32),
        sizes[firsts],
        [names[place] for place in name[firsts].tolist()],
        [split_names[place] for place in split[firsts].tolist()],
    )


def _words(column: Column | None, rows: int) -> tuple[list[str], Indices]:
    """The distinct texts of a column, and each row's place among them."""
    if column is None or pa.types.is_nested(column.type):
        return [""], np.zeros(rows, np.int32)
    texts = pc.utf8_trim_whitespace(pc.fill_null(pc.cast(column, pa.large_string()), ""))
    encoded = pc.dictionary_encode(texts.combine_chunks())
    return encoded.dictionary.to_pylist(), np.array(encoded.indices)


def _flags(columns: Mapping[str, Column], role: str, lines: Indices) -> Mask:
    words, places = _words(columns.get(role), len(lines))
    truths = [word.lower() in ("1", "1.0", "1,0", "true", "yes") for word in words]
    return np.array(truths, bool)[places]


def _blank(column: Column) -> Mask:
    return np.array(pc.is_null(column), bool)
