"""CVAT's XML for images and for video, in pixels. A frame of a video counts as an image."""

import re
import sys
from collections import defaultdict
from typing import Any

from anchorsmith.formats import shapes
from anchorsmith.formats.base import Format, Hints
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.labels import Labels
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.text import Element, root_tag, xml_children

WITH_AREA = ("box", "polygon", "ellipse", "mask")
SHAPES = (*WITH_AREA, "polyline", "points", "cuboid", "skeleton")


def recognise(head: bytes) -> bool:
    has_content = re.search(rb"<(version|meta|image|track)[\s>]", head)
    return root_tag(head) == b"annotations" and bool(has_content)


def read(files: list[bytes], hints: Hints) -> Labels:
    found = Collector()
    frame_sizes: dict[Any, Any] = {}
    frames: dict[Any, dict[str, int]] = defaultdict(dict)
    for element in xml_children(files[0], "annotations", ("meta", "image", "track")):
        split = sys.intern(element.get("subset", ""))
        if element.tag == "meta":
            # A project gives a size for each of its tasks. A task or a job gives one.
            for each in element.iter("original_size"):
                task_id = each.xpath("string(../id)")
                frame_sizes[task_id] = each.findtext("width"), each.findtext("height")
        elif element.tag == "image":
            name = element.get("name", "")
            image = found.image(name, element.get("width"), element.get("height"), split=split)
            for shape in element.iterchildren(*SHAPES):
                _add(found, image, shape.get("label", ""), shape)
        else:
            task_id = element.get("task_id")
            size = frame_sizes.get(task_id) or next(iter(frame_sizes.values()), ())
            images = frames[task_id]
            for shape in element.iterchildren(*SHAPES):
                name = sys.intern("frame_" + shape.get("frame", "").zfill(6))
                if name not in images:
                    images[name] = found.image(name, *size, split=split)
                _add(found, images[name], element.get("label", ""), shape)
    return found.labels()


def _add(found: Collector, image: int, label: str, shape: Element) -> None:
    line = shape.sourceline
    if shape.get("outside") == "1":
        found.skip(image, Skip.IGNORED, line)
    elif shape.tag in WITH_AREA:
        difficult = len(shape) > 0 and shape.findtext("attribute[@name='difficult']") == "true"
        found.box(image, label, _corners(shape), line, difficult=difficult)
    else:
        found.skip(image, Skip.NOT_A_BOX, line)


def _corners(shape: Element) -> Any:
    get = shape.get
    degrees = get("rotation", 0)
    if shape.tag == "box":
        corners = get("xtl"), get("ytl"), get("xbr"), get("ybr")
        return shapes.around_turned(corners, degrees) if degrees else corners
    if shape.tag == "polygon":
        return shapes.around_points(point.split(",") for point in get("points", "").split(";"))
    if shape.tag == "ellipse":
        return shapes.around_ellipse(*map(get, ("cx", "cy", "rx", "ry")), degrees)
    return shapes.from_corner_and_size(*map(get, ("left", "top", "width", "height")))


FORMAT = Format(
    ("xml",),
    per_image=False,
    recognise=recognise,
    read=read,
    may_declare_splits=lambda head, _: b"<subsets>" in head or b' subset="' in head,
)
