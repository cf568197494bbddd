"""COCO: one JSON file a split, with each box as left, top, width and height in pixels."""

import re
from array import array
from functools import cached_property
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from anchorsmith.arrays import F64, Mask
from anchorsmith.formats.base import Format, Hints, Unreadable
from anchorsmith.formats.labels import (
    Images,
    Labels,
    skips_where,
    to_numbers,
)
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.text import parse_json
from anchorsmith.storage import paths

Scalar = int | float | str | None
COMPANIONS = ("captions_", "image_info", "panoptic_", "stuff_", "person_keypoints_")
TRUTHS = frozenset((1, "1", "true", "True"))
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
    return bool(has_list and has_field) and b'"shape_type"' not in head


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
    if annotations and not file.images:
        raise Unreadable('its list of "images" is empty')
    images, class_ids = _Places(file.images), _Growing()
    boxes, malformed, crowd = np.empty((count, 4)), np.empty(count, bool), np.empty(count, bool)
    image, classes = np.empty(count, np.int32), np.empty(count, np.int32)
    # From the end, so that the annotations' memory is given back as the arrays fill.
    while annotations:
        span = slice(max(len(annotations) - BOXES_A_CHUNK, 0), len(annotations))
        chunk = annotations[span]
        del annotations[span]
        boxes[span], malformed[span] = _boxes([each.bbox for each in chunk])
        image[span] = [images[each.image_id] for each in chunk]
        classes[span] = [class_ids[each.category_id] for each in chunk]
        crowd[span] = [each.iscrowd in TRUTHS for each in chunk]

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
    )


class _Places(dict[Scalar, int]):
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


class _Growing(dict[Scalar, int]):
    """Gives each new key the next place."""

    def __missing__(self, key: Scalar) -> int:
        return self.setdefault(key, len(self))


def _boxes(written: list[msgspec.Raw]) -> tuple[F64, Mask]:
    """The values, and which entries are not lists of four."""
    text = b",".join(written)
    if text.translate(None, b"0123456789.-+eE \t\r\n") + b"," == b"[,,,]," * len(written):
        flat = parse_json(b"[%b]" % text.translate(None, b"[]"), list[float])
        return np.frombuffer(array("d", flat)).reshape(-1, 4), np.zeros(len(written), bool)
    entries = parse_json(b"[%b]" % text, list[Any])
    malformed = [not isinstance(box, list) or len(box) != 4 for box in entries]
    values = [[None] * 4 if bad else box for box, bad in zip(entries, malformed, strict=True)]
    return to_numbers(list(chain.from_iterable(values))).reshape(-1, 4), np.array(malformed)


FORMAT = Format(("json",), per_image=False, recognise=recognise, read=read, select=select)
