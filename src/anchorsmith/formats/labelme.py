"""LabelMe: one JSON file for each image, with shapes as points in pixels."""

import math
import re
from collections import defaultdict
from itertools import chain
from typing import Any

import msgspec

from anchorsmith.formats import shapes
from anchorsmith.formats.base import Format, Hints
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.labels import Labels, to_numbers
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.text import parse_json

WITHOUT_AREA = ("point", "points", "line", "linestrip")


class LabelMeShape(msgspec.Struct):
    label: Any = ""
    points: Any = None
    shape_type: str | None = None
    difficult: Any = False
    group_id: Any = None
    """Shapes that share it and their label are the pieces of one object."""


class LabelMeFile(msgspec.Struct, rename="camel"):
    shapes: list[LabelMeShape]
    image_width: Any = 0
    image_height: Any = 0


def recognise(head: bytes) -> bool:
    has_shapes = re.search(rb'"shapes"\s*:\s*\[\s*(\]|\{.*?"points")', head, re.DOTALL)
    return head.lstrip().startswith(b"{") and bool(has_shapes or b'"imageData"' in head)


def read(files: list[bytes], hints: Hints) -> Labels:
    found = Collector()
    for number, data in enumerate(files):
        file = parse_json(data, LabelMeFile)
        image = found.image("", file.image_width, file.image_height, file=number)
        objects = defaultdict(list)
        for place, shape in enumerate(file.shapes):
            if shape.shape_type in WITHOUT_AREA:
                found.skip(image, Skip.NOT_A_BOX)
            else:
                key = place if shape.group_id is None else (str(shape.label), str(shape.group_id))
                objects[key].append(shape)
        for pieces in objects.values():
            first = pieces[0]
            corners = shapes.around_points(chain.from_iterable(map(_points, pieces)))
            skip = Skip.IGNORED if first.label == "__ignore__" else Skip.KEPT
            found.box(image, first.label, corners, skip=skip, difficult=first.difficult is True)
    return found.labels()


def _points(shape: LabelMeShape) -> Any:
    """Returns points whose enclosing box is the shape's. A rectangle has two, as it was dragged."""
    match shape.shape_type, shape.points:
        case "circle", [[_, _] as centre, [_, _] as on_rim]:
            middle = to_numbers(centre)
            radius = math.dist(middle, to_numbers(on_rim))
            return middle - radius, middle + radius
    return shape.points


FORMAT = Format(("json",), per_image=True, recognise=recognise, read=read)
