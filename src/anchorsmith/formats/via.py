"""The VGG Image Annotator 1 and 2: its JSON export, project file or CSV, in pixels."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from anchorsmith.files import to_utf8
from anchorsmith.formats.base import Format, Hints, Unreadable
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.labels import Labels, to_numbers
from anchorsmith.formats.shapes import around_ellipse, enclosing
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.tables.sheet import header_with, records
from anchorsmith.formats.text import objects_in, objects_of, parse_json, values_of

Json = dict[str, Any]
SHAPE_COLUMN = "region_shape_attributes"
CLASS_KEYS = ("class", "label", "category", "type", "name", "object")


def recognise(head: bytes) -> bool:
    if header_with(head, SHAPE_COLUMN):
        return True
    marks = rb'"(_via_img_metadata|shape_attributes)"\s*:|"regions"\s*:\s*(\[\s*\]|\{\s*\})'
    return head.lstrip().startswith(b"{") and b'"filename"' in head and bool(re.search(marks, head))


def read(files: list[bytes], hints: Hints) -> Labels:
    data, found, images = to_utf8(files[0]), Collector(), dict[str, int]()
    for key, name, region, line in _in_json(data) if re.match(rb"\s*\{", data) else _in_csv(data):
        if key not in images:
            images[key] = found.image(name)
        shape, attributes = values_of(region, "shape_attributes", "region_attributes")
        if not shape:
            continue
        if (kind := values_of(shape, "name")[0]) in ("point", "polyline"):
            found.skip(images[key], Skip.NOT_A_BOX, line)
        else:
            found.box(images[key], _label(attributes), _corners(kind, shape), line)
    return found.labels()


def _in_json(data: bytes) -> Iterator[tuple[str, Any, Json, int]]:
    """What tells each image from others of its name, that name, a region, and its line."""
    entries = parse_json(data, dict[str, msgspec.Raw])
    if project := entries.get("_via_img_metadata"):
        entries = parse_json(bytes(project), dict[str, msgspec.Raw])
    for place, entry in enumerate(objects_of(entries.values())):
        regions = entry.get("regions")
        listed = list(objects_in(list(regions.values()) if isinstance(regions, dict) else regions))
        yield from ((str(place), entry.get("filename"), region, 0) for region in listed or [{}])


def _in_csv(data: bytes) -> Iterator[tuple[str, Any, Json, int]]:
    for line, row in records(data, SHAPE_COLUMN):
        name, region = row.get("filename") or row.get("#filename"), Json()
        for key, column in (("shape_attributes", SHAPE_COLUMN), ("region_attributes",) * 2):
            try:
                region[key] = parse_json(row.get(column, "{}").encode(), Json)
            except Unreadable:
                region[key] = "damaged"
        yield f"{name} {row.get('file_size')}", name, region, line


def _corners(kind: Any, shape: Any) -> Sequence[float] | None:
    def numbers(*keys: str) -> list[float]:
        return list(to_numbers(values_of(shape, *keys)).tolist())

    if kind == "rect":
        x, y, width, height = numbers("x", "y", "width", "height")
        return x, y, x + width, y + height
    if kind in ("circle", "ellipse"):
        x, y, across, down = numbers(
            "cx", "cy", *(("r", "r") if kind == "circle" else ("rx", "ry"))
        )
        return around_ellipse(
            x, y, across, down, math.degrees(*numbers("theta")) if "theta" in shape else 0
        )
    xs, ys = values_of(shape, "all_points_x", "all_points_y")
    return (
        enclosing(zip(xs, ys, strict=True))
        if isinstance(xs, list) and isinstance(ys, list)
        else None
    )


def _label(attributes: Any) -> Any:
    """Projects name their own attributes. A tick box's value is an object of the ticked names."""
    given = (
        {str(k).lower(): v for k, v in attributes.items()} if isinstance(attributes, dict) else {}
    )
    value = next((given[key] for key in (*CLASS_KEYS, *sorted(given)) if key in given), "")
    return (
        next((name for name in sorted(value) if value[name]), "")
        if isinstance(value, dict)
        else value
    )


FORMAT = Format(("json", "csv"), per_image=False, recognise=recognise, read=read)
