"""COCO: one JSON file for each split, with each box as left, top, width and height in pixels."""

import re
from array import array
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from anchorsmith.arrays import F64, Mask
from anchorsmith.formats import shapes
from anchorsmith.formats.base import Format, Hints, Unreadable
from anchorsmith.formats.labels import Images, Labels, Numbering, skips_where, to_number, to_numbers
from anchorsmith.formats.recognise import HEAD_BYTES
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.text import parse_json, values_of
from anchorsmith.storage import paths
from anchorsmith.storage.limits import check_box_count

Scalar = int | float | str | None
COMPANIONS = ("captions_", "image_info", "panoptic_", "stuff_", "person_keypoints_")
TRUTHS = frozenset((1, "1", "true", "True"))
# Values of Detectron2's `bbox_mode`.
CORNERS_MODE = (0, "0", "XYXY_ABS", "BoxMode.XYXY_ABS")
TURNED_MODE = (4, "4", "XYWHA_ABS")
BOXES_A_CHUNK = 4096


class CocoImage(msgspec.Struct, gc=False):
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


class Category(msgspec.Struct):
    id: Scalar = None
    name: Scalar = None


class CocoFile(msgspec.Struct):
    images: list[CocoImage]
    annotations: list[Annotation] = []
    categories: list[Category] | None = None


class Outline(msgspec.Struct, gc=False):
    """The part of an annotation that only some files need. It is read in a second pass."""

    area: Any = None
    segmentation: msgspec.Raw = msgspec.Raw(b"null")


class Outlines(msgspec.Struct):
    annotations: list[Outline]


def recognise(head: bytes) -> bool:
    if not head.lstrip().startswith(b"{") or b'"shape_type"' in head:
        return False
    # Any one of the lists may come first and fill the head.
    has_list = re.search(rb'"(images|annotations|categories)"\s*:\s*\[', head)
    has_field = re.search(rb'"(image_id|file_name|coco_url|supercategory|segmentation)"', head)
    # LVIS's classes have none of those fields, and a short file of classes alone is no dataset.
    is_long = len(head) >= HEAD_BYTES - 4
    opens_with_classes = is_long and re.search(rb'"categories"\s*:\s*\[\s*\{', head)
    return bool((has_list and has_field) or opens_with_classes)


def select(files: list[str]) -> list[str]:
    """The official files beside `instances_*` hold no boxes, or the same people again."""

    def named(start: str | tuple[str, ...]) -> list[str]:
        return [path for path in files if paths.name(path).startswith(start)]

    companions = set(named((*COMPANIONS, "labels_") if named("instances_") else COMPANIONS))
    return [path for path in files if path not in companions] or named("person_keypoints_") or files


def read(files: list[bytes], hints: Hints) -> Labels:
    (data,) = files
    file = parse_json(data, CocoFile)
    annotations = file.annotations
    count = len(annotations)
    check_box_count(count)
    if annotations and not file.images:
        raise Unreadable('its list of "images" is empty')

    image_places = ImagePlaces(file.images)
    class_ids = Numbering()
    boxes = np.empty((count, 4))
    malformed, crowd = np.empty((2, count), bool)
    image, classes = np.empty((2, count), np.int32)
    # From the end, so that the annotations' memory is given back as the arrays fill.
    while annotations:
        span = slice(max(len(annotations) - BOXES_A_CHUNK, 0), len(annotations))
        chunk = annotations[span]
        del annotations[span]
        boxes[span], malformed[span] = _boxes(chunk)
        image[span] = [image_places[each.image_id] for each in chunk]
        classes[span] = [class_ids[each.category_id] for each in chunk]
        crowd[span] = [each.iscrowd in TRUTHS for each in chunk]

    # If the boxes could be two corners, their areas may tell. One without a bbox may have polygons.
    areas = None
    could_be_corners = count and (boxes[:, 2] > boxes[:, 0]).mean() > 0.9
    if could_be_corners or malformed.any():
        outlines = parse_json(data, Outlines).annotations
        areas = to_numbers([each.area for each in outlines])
        for place in np.flatnonzero(malformed):
            box = _around_polygons(parse_json(bytes(outlines[place].segmentation), object))
            if box:
                boxes[place] = box
                malformed[place] = False

    names = {
        str(each.id): str(each.name) for each in file.categories or () if each.name is not None
    }
    sizes = to_numbers([side for each in file.images for side in (each.width, each.height)])
    image_names = [str(each.file_name or each.id) for each in file.images]
    cases = (Skip.CROWD, crowd), (Skip.MALFORMED, malformed), (Skip.UNKNOWN_IMAGE, image < 0)
    return Labels(
        images=Images(np.zeros(len(image_names), np.int32), sizes.reshape(-1, 2), image_names),
        image=np.maximum(image, 0),
        corners=boxes,
        layouts=("xywh",),
        normalized=False,
        class_names=[names.get(id_, id_) for id_ in map(str, class_ids)],
        classes=classes,
        lines=np.zeros(count, np.int32),
        skips=skips_where(count, cases),
        areas=areas,
    )


class ImagePlaces(dict[Scalar, int]):
    """Each image's place by its id, or -1. The id 7 and the id "7" are the same image."""

    def __init__(self, images: list[CocoImage]) -> None:
        for place, image in enumerate(images):
            first = self.setdefault(image.id, place)
            if first != place and images[first] != image:
                raise Unreadable(f"two different images have the id {image.id}")
        self._by_text: dict[str, int] = {}

    def __missing__(self, id_: Scalar) -> int:
        if not self._by_text:
            self._by_text = {str(known): place for known, place in self.items()}
        return self._by_text.get(str(id_), -1)


def _boxes(chunk: list[Annotation]) -> tuple[F64, Mask]:
    """Returns each annotation's left, top, width and height, and which annotations have none."""
    text = b",".join([each.bbox for each in chunk])
    # Nearly always, each bbox is four plain numbers. They are then decoded as one flat list.
    punctuation = text.translate(None, b"0123456789.-+eE \t\r\n")
    are_plain = punctuation + b"," == b"[,,,]," * len(chunk)
    if are_plain and not any(each.bbox_mode is not None or each.attributes for each in chunk):
        flat = parse_json(b"[%b]" % text.translate(None, b"[]"), list[float])
        return np.frombuffer(array("d", flat)).reshape(-1, 4), np.zeros(len(chunk), bool)

    boxes = list(map(_box, parse_json(b"[%b]" % text, list[Any]), chunk))
    values = chain.from_iterable(box or [np.nan] * 4 for box in boxes)
    return to_numbers(list(values)).reshape(-1, 4), np.array([not box for box in boxes])


def _box(bbox: Any, annotation: Annotation) -> shapes.Corners:
    if isinstance(bbox, dict):
        sides = ("w", "h") if "w" in bbox else ("width", "height")
        bbox = values_of(bbox, "x", "y", *sides)
    is_turned = annotation.bbox_mode in TURNED_MODE
    if not isinstance(bbox, list) or len(bbox) != 4 + is_turned:
        return None
    if is_turned:
        return _corner_and_size(shapes.around_turned_box(*bbox))
    if annotation.bbox_mode in CORNERS_MODE:
        return _corner_and_size(list(map(to_number, bbox)))
    # CVAT writes the box as it was before it was turned about its centre.
    degrees = to_number(getattr(annotation.attributes, "rotation", 0))
    if abs(degrees) > 0:
        return _corner_and_size(shapes.around_turned(shapes.from_corner_and_size(*bbox), degrees))
    return bbox


def _around_polygons(segmentation: Any) -> shapes.Corners:
    if not (isinstance(segmentation, list) and all(isinstance(p, list) for p in segmentation)):
        return None
    points = (zip(polygon[::2], polygon[1::2], strict=False) for polygon in segmentation)
    return _corner_and_size(shapes.around_points(chain.from_iterable(points)))


def _corner_and_size(corners: shapes.Corners) -> shapes.Corners:
    if not corners:
        return None
    left, top, right, bottom = corners
    return [left, top, right - left, bottom - top]


FORMAT = Format(("json",), per_image=False, recognise=recognise, read=read, select=select)
