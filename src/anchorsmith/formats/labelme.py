"""LabelMe: one JSON file an image, with shapes as points in pixels."""

import math
import re
from typing import Any

import msgspec

from anchorsmith.formats.base import Format, Hints
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.labels import Labels, to_numbers
from anchorsmith.formats.shapes import enclosing
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.text import parse_json

WITHOUT_AREA = ("point", "points", "line", "linestrip")


class Shape(msgspec.Struct):
    label: Any = ""
    points: Any = None
    shape_type: str | None = None
    difficult: Any = False
    group_id: Any = None
    """Shapes that share it and their label are the pieces of one object."""


class File(msgspec.Struct, rename="camel"):
    shapes: list[Shape]
    image_width: Any = 0
    image_height: Any = 0


def recognise(head: bytes) -> bool:
    has_shapes = re.search(rb'"shapes"\s*:\s*\[\s*(\]|\{.*?"points")', head, re.DOTALL)
    return head.lstrip().startswith(b"{") and bool(has_shapes or b'"imageData"' in head)


def read(files: list[bytes], hints: Hints) -> Labels:
    found = Collector()
    for number, data in enumerate(files):
        file = parse_json(data, File)
        image = found.image("", file.image_width, file.image_height, file=number)
        objects: dict[object, list[Shape]] = {}
        for place, shape in enumerate(file.shapes):
            if shape.shape_type in WITHOUT_AREA:
                found.skip(image, Skip.NOT_A_BOX)
            else:
                key = place if shape.group_id is None else (str(shape.label), str(shape.group_id))
                objects.setdefault(key, []).append(shape)
        for first, *others in objects.values():
            corners = _corners(first)
            if others:
                every = (_corners(shape) or [math.nan] * 4 for shape in (first, *others))
                corners = enclosing(point for box in every for point in (box[:2], box[2:]))
            skip = Skip.IGNORED if first.label == "__ignore__" else Skip.KEPT
            found.box(image, first.label, corners, skip=skip, difficult=first.difficult is True)
    return found.labels(named=False)


def _corners(shape: Shape) -> list[float] | None:
    """A rectangle's two points come in the order that they were dragged."""
    match shape.shape_type, shape.points:
        case "circle", [[_, _] as centre, [_, _] as on_rim]:
            x, y = to_numbers(centre).tolist()
            radius = math.dist((x, y), to_numbers(on_rim))
            return [x - radius, y - radius, x + radius, y + radius]
    return enclosing(shape.points)


FORMAT = Format(("json",), per_image=True, recognise=recognise, read=read)
