"""COCO: one JSON file a split, with each box as left, top, width and height in pixels."""

import re
from contextlib import suppress
from itertools import chain, repeat
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from anchorsmith import paths
from anchorsmith.arrays import F64, Indices, Mask
from anchorsmith.formats.base import Format, Hints, Unreadable
from anchorsmith.formats.labels import (
    Images,
    Labels,
    encode,
    skips_where,
    to_numbers,
)
from anchorsmith.formats.text import parse_json
from anchorsmith.skips import Skip

Scalar = int | float | str | None
COMPANIONS = ("captions_", "image_info", "labels_", "panoptic_", "stuff_", "person_keypoints_")
BOXES_A_CHUNK = 4096


class Image(msgspec.Struct, gc=False):
    id: Scalar
    file_name: Scalar = None
    width: Scalar = None
    height: Scalar = None


class Annotation(msgspec.Struct, gc=False):
    image_id: Scalar = None
    category_id: Scalar = None
    iscrowd: Scalar | bool = 0
    bbox: msgspec.Raw = msgspec.Raw(b"null")
    """Decoded a chunk at a time: as Python floats, all boxes would outweigh half the file."""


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
    return bool(has_list and has_field) and not re.search(rb'"(objects|shapes)"\s*:', head)


def select(files: list[str]) -> list[str]:
    """The official files beside `instances_*` hold no boxes, or the same people again."""
    main = [path for path in files if not paths.name(path).startswith(COMPANIONS)]
    people = [path for path in files if paths.name(path).startswith("person_keypoints_")]
    return main or people or files


def read(files: list[bytes], hints: Hints) -> Labels:
    file = parse_json(files[0], File)
    annotations = file.annotations
    image = _image_of_each(annotations, file.images)
    boxes, malformed = _boxes(annotations)
    ids, classes = encode(list(map(attrgetter("category_id"), annotations)))
    names = {str(c.id): str(c.name) for c in file.categories or () if c.name is not None}
    flags, flag = encode(list(map(attrgetter("iscrowd"), annotations)))
    crowd = np.array([value in (1, "1", "true", "True") for value in flags], bool)[flag]
    cases = (Skip.CROWD, crowd), (Skip.MALFORMED, malformed), (Skip.UNKNOWN_IMAGE, image < 0)

    if not file.images and annotations:
        raise Unreadable('its list of "images" is empty')
    sizes = to_numbers([side for entry in file.images for side in (entry.width, entry.height)])
    image_names = [str(entry.file_name or entry.id) for entry in file.images]
    return Labels(
        images=Images(np.zeros(len(image_names), np.int32), sizes.reshape(-1, 2), image_names),
        image=np.maximum(image, 0),
        corners=boxes,
        layouts=("xywh",),
        normalized=False,
        class_names=[names.get(str(id_), str(id_)) for id_ in ids],
        classes=classes,
        lines=np.zeros(len(annotations), np.int32),
        skips=skips_where(len(annotations), cases),
    )


def _image_of_each(annotations: list[Annotation], images: list[Image]) -> Indices:
    """-1 where the image is not listed. The id 7 and the id "7" are the same image."""
    places: dict[Scalar, int] = {}
    for place, image in enumerate(images):
        if images[places.setdefault(image.id, place)] != image:
            raise Unreadable(f"two different images have the id {image.id}")
    ids = map(attrgetter("image_id"), annotations)
    found = np.fromiter(map(places.get, ids, repeat(-1)), np.int32, len(annotations))
    if (missing := np.flatnonzero(found < 0)).size:
        by_text = {str(id_): place for id_, place in places.items()}
        found[missing] = [by_text.get(str(annotations[i].image_id), -1) for i in missing]
    return found


def _boxes(annotations: list[Annotation]) -> tuple[F64, Mask]:
    boxes, malformed = np.empty((len(annotations), 4)), np.zeros(len(annotations), bool)
    for start in range(0, len(annotations), BOXES_A_CHUNK):
        chunk = slice(start, start + BOXES_A_CHUNK)
        text = b"[%b]" % b",".join(map(attrgetter("bbox"), annotations[chunk]))
        with suppress(msgspec.DecodeError):
            clean = msgspec.json.decode(text, type=list[tuple[float, float, float, float]])
            boxes[chunk] = np.fromiter(chain.from_iterable(clean), float).reshape(-1, 4)
            continue
        for i, box in enumerate(parse_json(text, list[Any]), start):
            malformed[i] = not isinstance(box, list) or len(box) != 4
            boxes[i] = np.nan if malformed[i] else to_numbers(box)
    return boxes, malformed


FORMAT = Format(("json",), per_image=False, recognise=recognise, read=read, select=select)
