"""Boxes that a client read itself. They come from outside, so nothing in them is trusted."""

import zlib

import msgspec
import numpy as np

from anchorsmith import v1
from anchorsmith.dataset import codec
from anchorsmith.dataset.part import Part, Reading
from anchorsmith.errors import invalid
from anchorsmith.spec.resolve import reading_key, sources

MOST_EXPANSION = 128
"""Of a part's names, over the bytes that its names and images take in the upload."""
MOST_NAME_BYTES = 256 << 20


def pack(readings: list[Reading], spec: v1.Spec) -> bytes:
    return codec.encode((reading_key(spec), readings))


def unpack(data: bytes, spec: v1.Spec) -> list[Reading]:
    try:
        read_with, readings = codec.decode(data, tuple[str, list[Reading]])
        sound = all(_is_sound(part) for reading in readings for part in reading.parts)
    except (msgspec.DecodeError, ValueError, TypeError, zlib.error):
        read_with, readings, sound = "", [], False
    if not sound or read_with != reading_key(spec) or len(readings) != len(sources(spec)):
        raise invalid("the upload is damaged, or was made for another spec or by another release")
    return readings


def _is_sound(part: Part) -> bool:
    if not (boxes := part.boxes):
        return True
    count, images, lines = len(boxes.image), _count_names(part), part.origins.lines
    shapes = boxes.sizes.shape, boxes.image.shape, boxes.classes.shape, boxes.image_sizes.shape
    return (
        shapes == ((2, count), (count,), (count,), (2, part.images))
        and boxes.sizes.dtype == boxes.image_sizes.dtype == np.float32
        and boxes.image.dtype.kind == boxes.classes.dtype.kind == "u"
        and images <= 2 * part.images + 1
        and (lines is None or lines.shape == (count,))
        and bool(((boxes.sizes > 0) & (boxes.sizes < 1e13)).all())
        and bool(((boxes.image_sizes >= 0) & (boxes.image_sizes < 1e9)).all())
        and bool((boxes.image < min(images, part.images)).all())
        and bool((boxes.classes < len(boxes.class_names)).all())
    )


def _count_names(part: Part) -> int:
    """Raises if they expand further than real names do."""
    packed, inflater = part.origins.packed_names, zlib.decompressobj()
    sent = len(packed) + (part.boxes.image_sizes.nbytes if part.boxes else 0)
    text = inflater.decompress(packed, min(MOST_EXPANSION * sent + 1, MOST_NAME_BYTES))
    if not inflater.eof:
        raise ValueError("the names are too long")
    return text.decode().count("\0")
