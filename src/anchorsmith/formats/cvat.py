"""CVAT's XML for images and for video, in pixels. A frame of a video counts as an image."""

import re
import sys
from collections import defaultdict
from collections.abc import Sequence

from anchorsmith.formats.base import Format, Hints
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.labels import Labels, to_numbers
from anchorsmith.formats.shapes import around_ellipse, enclosing, turned
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.text import Element, root_tag, xml_children

WITH_AREA = ("box", "polygon", "ellipse", "mask")
SHAPES = (*WITH_AREA, "polyline", "points", "cuboid", "skeleton")


def recognise(head: bytes) -> bool:
    has_content = re.search(rb"<(version|meta|image|track)[\s>]", head)
    return root_tag(head) == b"annotations" and bool(has_content)


def read(files: list[bytes], hints: Hints) -> Labels:
    found, frames = Collector(), defaultdict[str | None, dict[str, int]](dict)
    sizes: dict[str | None, tuple[str | None, str | None]] = {}
    for element in xml_children(files[0], "annotations", ("meta", "image", "track")):
        split = sys.intern(element.get("subset", ""))
        if element.tag == "meta":
            sizes = _frame_sizes(element)
        elif element.tag == "image":
            name, width, height = (element.get(key, "") for key in ("name", "width", "height"))
            image = found.image(name, width, height, split=split)
            for shape in element.iterchildren(*SHAPES):
                _add(found, image, shape.get("label", ""), shape)
        else:
            task = element.get("task_id")
            size = sizes.get(task) or next(iter(sizes.values()), (None, None))
            for shape in element.iterchildren(*SHAPES):
                if (frame := sys.intern(shape.get("frame", ""))) not in frames[task]:
                    name = sys.intern(f"frame_{frame.zfill(6)}")
                    frames[task][frame] = found.image(name, *size, split=split)
                _add(found, frames[task][frame], element.get("label", ""), shape)
    frames.clear()
    return found.labels()


def _frame_sizes(meta: Element) -> dict[str | None, tuple[str | None, str | None]]:
    """A project gives a size for each of its tasks; a task or a job gives one."""
    return {
        size.xpath("string(../id)"): (size.findtext("width"), size.findtext("height"))
        for size in meta.iter("original_size")
    }


def _add(found: Collector, image: int, label: str, shape: Element) -> None:
    if shape.get("outside") == "1":
        found.skip(image, Skip.IGNORED, shape.sourceline)
    elif shape.tag in WITH_AREA:
        difficult = len(shape) > 0 and shape.findtext("attribute[@name='difficult']") == "true"
        found.box(image, label, _corners(shape), shape.sourceline, difficult=difficult)
    else:
        found.skip(image, Skip.NOT_A_BOX, shape.sourceline)


def _corners(shape: Element) -> Sequence[object] | None:
    def numbers(*keys: str) -> list[float]:
        values = [*map(shape.get, keys), shape.get("rotation", 0)]
        return list(to_numbers(values).tolist())

    if shape.tag == "box" and "rotation" not in shape.attrib:
        return shape.get("xtl"), shape.get("ytl"), shape.get("xbr"), shape.get("ybr")
    if shape.tag == "polygon":
        return enclosing(point.split(",") for point in shape.get("points", "").split(";"))
    if shape.tag == "ellipse":
        return around_ellipse(*numbers("cx", "cy", "rx", "ry"))
    if shape.tag == "mask":
        left, top, width, height, _ = numbers("left", "top", "width", "height")
        return left, top, left + width, top + height
    *corners, degrees = numbers("xtl", "ytl", "xbr", "ybr")
    return turned(corners, degrees, ((corners[0] + corners[2]) / 2, (corners[1] + corners[3]) / 2))


FORMAT = Format(
    ("xml",),
    per_image=False,
    recognise=recognise,
    read=read,
    may_declare_splits=lambda head, _: b"<subsets>" in head or b' subset="' in head,
)
