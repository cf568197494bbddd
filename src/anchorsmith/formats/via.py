"""The VGG Image Annotator 1 and 2: its JSON export, project file or CSV, in pixels."""

import math
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from anchorsmith.files import to_utf8
from anchorsmith.formats import shapes
from anchorsmith.formats.base import Format, Hints, Unreadable
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.labels import Labels, to_number
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.tables.sheet import header_with, records
from anchorsmith.formats.text import Json, objects_in, parse_json, parsed_objects, values_of

SHAPE_COLUMN = "region_shape_attributes"
CLASS_KEYS = ("class", "label", "category", "type", "name", "object")

Region = tuple[int, int, Any, Any]
"""Its image, its line, its shape and its attributes."""


def recognise(head: bytes) -> bool:
    if header_with(head, SHAPE_COLUMN):
        return True
    marks = rb'"(_via_img_metadata|shape_attributes)"\s*:|"regions"\s*:\s*(\[\s*\]|\{\s*\})'
    return head.lstrip().startswith(b"{") and b'"filename"' in head and bool(re.search(marks, head))


def read(files: list[bytes], hints: Hints) -> Labels:
    data = to_utf8(files[0])
    found = Collector()
    regions = _regions_in_json if re.match(rb"\s*\{", data) else _regions_in_csv
    for image, line, shape, attributes in regions(data, found):
        (kind,) = values_of(shape, "name")
        if kind in ("point", "polyline"):
            found.skip(image, Skip.NOT_A_BOX, line)
        elif shape:
            found.box(image, _label(attributes), _corners(kind, shape), line)
    return found.labels()


def _regions_in_json(data: bytes, found: Collector) -> Iterator[Region]:
    entries = parse_json(data, dict[str, msgspec.Raw])
    project = entries.get("_via_img_metadata")
    if project:
        entries = parse_json(bytes(project), dict[str, msgspec.Raw])
    for entry in parsed_objects(entries.values()):
        image = found.image(entry.get("filename"))
        regions = entry.get("regions")
        if isinstance(regions, dict):
            regions = list(regions.values())
        for region in objects_in(regions):
            yield image, 0, region.get("shape_attributes"), region.get("region_attributes")


def _regions_in_csv(data: bytes, found: Collector) -> Iterator[Region]:
    images = {}
    for line, row in records(data, SHAPE_COLUMN):
        name = row.get("filename") or row.get("#filename")
        key = name, row.get("file_size")
        if key not in images:
            images[key] = found.image(name)
        yield images[key], line, _parsed(row, SHAPE_COLUMN), _parsed(row, "region_attributes")


def _parsed(row: dict[str, str], column: str) -> Any:
    """A damaged cell is left as text, and so makes its box malformed."""
    cell = row.get(column, "{}")
    try:
        return parse_json(cell.encode(), Json)
    except Unreadable:
        return cell


def _corners(kind: Any, shape: Any) -> shapes.Corners:
    if kind == "rect":
        return shapes.from_corner_and_size(*values_of(shape, "x", "y", "width", "height"))
    if kind == "circle":
        return shapes.around_ellipse(*values_of(shape, "cx", "cy", "r", "r"), 0)
    if kind == "ellipse":
        degrees = math.degrees(to_number(shape.get("theta", 0)))
        return shapes.around_ellipse(*values_of(shape, "cx", "cy", "rx", "ry"), degrees)
    xs, ys = values_of(shape, "all_points_x", "all_points_y")
    if isinstance(xs, list) and isinstance(ys, list):
        return shapes.around_points(zip(xs, ys, strict=True))
    return None


def _label(attributes: Any) -> Any:
    """Projects name their own attributes. Without a usual name, the first is the class."""
    if not isinstance(attributes, dict):
        return ""
    given = {key.lower(): value for key, value in attributes.items()}
    value = next((given[key] for key in (*CLASS_KEYS, *sorted(given)) if key in given), "")
    # A tick box's value is an object of the names that are ticked.
    if isinstance(value, dict):
        return min(filter(value.get, value), default="")
    return value


FORMAT = Format(("json", "csv"), per_image=False, recognise=recognise, read=read)
