"""COCO: one JSON file a split, with each box as left, top, width and height in pixels."""

import math
import re
from array import array
from functools import cached_property
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from anchorsmith.arrays import F64, Mask
from anchorsmith.environment import load
from anchorsmith.formats.base import Format, Hints, Unreadable
from anchorsmith.formats.collector import Places
from anchorsmith.formats.labels import (
    Images,
    Labels,
    skips_where,
    to_numbers,
)
from anchorsmith.formats.recognise import HEAD_BYTES
from anchorsmith.formats.shapes import around_turned_box, enclosing
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.text import parse_json, values_of
from anchorsmith.storage import paths
from anchorsmith.storage.limits import Limits

Scalar = int | float | str | None
COMPANIONS = ("captions_", "image_info", "panoptic_", "stuff_", "person_keypoints_")
TRUTHS = frozenset((1, "1", "true", "True"))
CORNERS, TURNED = (0, "0", "XYXY_ABS", "BoxMode.XYXY_ABS"), (4, "4", "XYWHA_ABS")
"""Values of Detectron2's `bbox_mode`."""
FIVE_NUMBERS = rb'"bbox"\s*:\s*(\[(?:[-+.\deE\s]+,){4}[-+.\deE\s]+\])'
BOXES_A_CHUNK = 4096


class Image(msgspec.Struct, gc=False):
    id: Scalar
    file_name: Scalar = None
    width: Scalar = None
    height: Scalar = None


class Attributes(msgspec.Struct, gc=False):
    rotation: Any = 0


class Annotation(msgspec.Struct, gc=False):
    image_id: Scalar = None
    category_id: Scalar = None
    iscrowd: Scalar | bool = 0
    bbox: msgspec.Raw = msgspec.Raw(b"null")
    """Decoded a chunk at a time: as Python floats, all boxes would outweigh half the file."""
    bbox_mode: Scalar = None
    attributes: Attributes | list[Any] | Scalar = None


class Outline(msgspec.Struct, gc=False):
    """What only some files need, and so is read in a pass of its own."""

    area: Any = None
    segmentation: msgspec.Raw = msgspec.Raw(b"null")


class Outlines(msgspec.Struct):
    annotations: list[Outline]


class Category(msgspec.Struct):
    id: Scalar = None
    name: Scalar = None


class File(msgspec.Struct):
    images: list[Image]
    annotations: list[Annotation] = []
    categories: list[Category] | None = None


def recognise(head: bytes) -> bool:
    if not head.lstrip().startswith(b"{"):
        return False
    # Any one of the lists may come first and fill the head.
    has_list = re.search(rb'"(images|annotations|categories)"\s*:\s*\[', head)
    has_field = re.search(rb'"(image_id|file_name|coco_url|supercategory|segmentation)"', head)
    # LVIS's classes have none of those fields, and a short file of classes alone is no dataset.
    opens_with_classes = len(head) >= HEAD_BYTES - 4 and re.search(
        rb'"categories"\s*:\s*\[\s*\{', head
    )
    return bool((has_list and has_field) or opens_with_classes) and b'"shape_type"' not in head


def select(files: list[str]) -> list[str]:
    """The official files beside `instances_*` hold no boxes, or the same people again."""
    official = any(paths.name(path).startswith("instances_") for path in files)
    others = (*COMPANIONS, "labels_") if official else COMPANIONS
    main = [path for path in files if not paths.name(path).startswith(others)]
    people = [path for path in files if paths.name(path).startswith("person_keypoints_")]
    return main or people or files


def read(files: list[bytes], hints: Hints) -> Labels:
    file = parse_json(files[0], File)
    annotations, count = file.annotations, len(file.annotations)
    load(Limits).check("max_boxes", count, "the number of boxes")
    if annotations and not file.images:
        raise Unreadable('its list of "images" is empty')
    images, class_ids = _ImagePlaces(file.images), Places()
    boxes, malformed, crowd = np.empty((count, 4)), np.empty(count, bool), np.empty(count, bool)
    image, classes = np.empty(count, np.int32), np.empty(count, np.int32)
    # From the end, so that the annotations' memory is given back as the arrays fill.
    while annotations:
        span = slice(max(len(annotations) - BOXES_A_CHUNK, 0), len(annotations))
        chunk = annotations[span]
        del annotations[span]
        boxes[span], malformed[span] = _boxes(chunk)
        image[span] = [images[each.image_id] for each in chunk]
        classes[span] = [class_ids[each.category_id] for each in chunk]
        crowd[span] = [each.iscrowd in TRUTHS for each in chunk]

    areas = None
    # Where every box could be two corners, the areas may tell.
    could_be_corners = count and (boxes[:, 2] > boxes[:, 0]).mean() > 0.9
    if could_be_corners or malformed.any():
        outlines = parse_json(files[0], Outlines).annotations
        areas = to_numbers([each.area for each in outlines])
        for place in np.flatnonzero(malformed).tolist():
            if box := _around_polygons(parse_json(bytes(outlines[place].segmentation), object)):
                boxes[place], malformed[place] = box, False

    if 2 * malformed.sum() > count and (found := re.search(FIVE_NUMBERS, files[0])):
        raise Unreadable(
            f"a bbox has five numbers, as in {' '.join(found[1].decode().split())}; for a centre, "
            'a size and an angle, give each annotation "bbox_mode": 4'
        )
    names = {str(c.id): str(c.name) for c in file.categories or () if c.name is not None}
    sizes = to_numbers([side for entry in file.images for side in (entry.width, entry.height)])
    image_names = [str(entry.file_name or entry.id) for entry in file.images]
    cases = (Skip.CROWD, crowd), (Skip.MALFORMED, malformed), (Skip.UNKNOWN_IMAGE, image < 0)
    return Labels(
        images=Images(np.zeros(len(image_names), np.int32), sizes.reshape(-1, 2), image_names),
        image=np.maximum(image, 0),
        corners=boxes,
        layouts=("xywh",),
        normalized=False,
        class_names=[names.get(str(id_), str(id_)) for id_ in class_ids],
        classes=classes,
        lines=np.zeros(count, np.int32),
        skips=skips_where(count, cases),
        areas=areas,
    )


class _ImagePlaces(dict[Scalar, int]):
    """Each image's place by its id, or -1. The id 7 and the id "7" are the same image."""

    def __init__(self, images: list[Image]) -> None:
        for place, image in enumerate(images):
            if (first := self.setdefault(image.id, place)) != place and images[first] != image:
                raise Unreadable(f"two different images have the id {image.id}")

    @cached_property
    def _by_text(self) -> dict[str, int]:
        return {str(id_): place for id_, place in self.items()}

    def __missing__(self, id_: Scalar) -> int:
        return self._by_text.get(str(id_), -1)


def _boxes(chunk: list[Annotation]) -> tuple[F64, Mask]:
    """Left, top, width and height; and which annotations have none."""
    text = b",".join([each.bbox for each in chunk])
    if text.translate(None, b"0123456789.-+eE \t\r\n") + b"," == b"[,,,]," * len(chunk) and not any(
        each.bbox_mode is not None or each.attributes for each in chunk
    ):
        flat = parse_json(b"[%b]" % text.translate(None, b"[]"), list[float])
        return np.frombuffer(array("d", flat)).reshape(-1, 4), np.zeros(len(chunk), bool)
    boxes = list(map(_box, parse_json(b"[%b]" % text, list[Any]), chunk))
    values = chain.from_iterable(box or [None] * 4 for box in boxes)
    return to_numbers(list(values)).reshape(-1, 4), np.array([not box for box in boxes])


def _box(written: Any, annotation: Annotation) -> list[Any] | None:
    if isinstance(written, dict):
        written = values_of(
            written, "x", "y", *(("w", "h") if "w" in written else ("width", "height"))
        )
    if not isinstance(written, list) or len(written) != 4 + (annotation.bbox_mode in TURNED):
        return None
    if annotation.bbox_mode in TURNED:
        return _from_corners(around_turned_box(*written))
    if annotation.bbox_mode in CORNERS:
        return _from_corners(to_numbers(written).tolist())
    # CVAT writes the box as it was before it was turned about its centre.
    if degrees := isinstance(annotation.attributes, Attributes) and annotation.attributes.rotation:
        x, y, width, height, degrees = to_numbers([*written, degrees]).tolist()
        if not math.isnan(degrees):
            return _from_corners(
                around_turned_box(x + width / 2, y + height / 2, width, height, degrees)
            )
    return written


def _around_polygons(segmentation: Any) -> list[float] | None:
    if not (isinstance(segmentation, list) and all(isinstance(p, list) for p in segmentation)):
        return None
    points = (zip(polygon[::2], polygon[1::2], strict=False) for polygon in segmentation)
    return _from_corners(enclosing(chain.from_iterable(points)))


def _from_corners(corners: list[float] | None) -> list[float] | None:
    return corners and [*corners[:2], corners[2] - corners[0], corners[3] - corners[1]]


FORMAT = Format(("json",), per_image=False, recognise=recognise, read=read, select=select)
