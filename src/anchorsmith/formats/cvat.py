"""CVAT's XML for images and for video, in pixels. A frame of a video counts as an image."""

import re
from collections.abc import Sequence

from anchorsmith.formats.base import Format, Hints
from anchorsmith.formats.collector import Collector, around_ellipse, enclosing, turned
from anchorsmith.formats.labels import Labels, to_numbers
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.text import Element, parse_xml, root_tag

WITH_AREA = ("box", "polygon", "ellipse", "mask")
SHAPES = (*WITH_AREA, "polyline", "points", "cuboid", "skeleton")


def recognise(head: bytes) -> bool:
    has_content = re.search(rb"<(version|meta|image|track)[\s>]", head)
    return root_tag(head) == b"annotations" and bool(has_content)


def read(files: list[bytes], hints: Hints) -> Labels:
    root, found = parse_xml(files[0], "annotations"), Collector()
    for element in root.iterchildren("image"):
        name, width, height = (element.get(key, "") for key in ("name", "width", "height"))
        image = found.image(name, width, height, split=element.get("subset", ""))
        for shape in element.iterchildren(*SHAPES):
            _add(found, image, shape.get("label", ""), shape)

    frames: dict[tuple[str | None, str], int] = {}
    for track in root.iterchildren("track"):
        task, size = track.get("task_id"), _frame_size(root, track.get("task_id"))
        for shape in track.iterchildren(*SHAPES):
            frame = shape.get("frame", "")
            if (task, frame) not in frames:
                name = f"frame_{frame.zfill(6)}"
                frames[task, frame] = found.image(name, *size, split=track.get("subset", ""))
            _add(found, frames[task, frame], track.get("label", ""), shape)
    return found.labels()


def _frame_size(root: Element, task_id: str | None) -> tuple[str | None, str | None]:
    """A project gives a size for each of its tasks; a task or a job gives one."""
    own = root.xpath("meta//task[id = $id]/original_size", id=task_id or "")
    for size in own or root.xpath("meta//original_size"):
        return size.findtext("width"), size.findtext("height")
    return None, None


def _add(found: Collector, image: int, label: str, shape: Element) -> None:
    if shape.get("outside") == "1":
        found.skip(image, Skip.IGNORED, shape.sourceline)
    elif shape.tag in WITH_AREA:
        difficult = len(shape) > 0 and shape.findtext("attribute[@name='difficult']") == "true"
        found.box(image, label, _corners(shape), shape.sourceline, difficult=difficult)
    else:
        found.skip(image, Skip.NOT_A_BOX, shape.sourceline)


def _corners(shape: Element) -> Sequence[float] | None:
    def numbers(*keys: str) -> list[float]:
        values = [*map(shape.get, keys), shape.get("rotation", 0)]
        return list(to_numbers(values).tolist())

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
    may_declare_splits=lambda head: b"<subsets>" in head or b' subset="' in head,
)
