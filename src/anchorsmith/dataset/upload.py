"""Boxes that a client read itself. They come from outside, so nothing in them is trusted."""

import zlib
from contextlib import suppress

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
    with suppress(msgspec.DecodeError, ValueError, TypeError, zlib.error):
        read_with, readings = codec.decode(data, tuple[str, list[Reading]])
        is_sound = all(_is_sound(part) for reading in readings for part in reading.parts)
        if is_sound and read_with == reading_key(spec) and len(readings) == len(sources(spec)):
            return readings
    raise invalid("the upload is damaged, or was made for another spec or by another release")


def _is_sound(part: Part) -> bool:
    boxes = part.boxes
    if not boxes:
        return True
    sizes = boxes.sizes
    image = boxes.image
    classes = boxes.classes
    image_sizes = boxes.image_sizes
    count = len(image)
    names = _count_names(boxes.packed_names, image_sizes.nbytes)
    shapes = sizes.shape, image.shape, classes.shape, image_sizes.shape
    return bool(
        shapes == ((2, count), (count,), (count,), (2, part.images))
        and sizes.dtype == image_sizes.dtype == np.float32
        and image.dtype.kind == classes.dtype.kind == "u"
        and names <= 2 * part.images + 1
        and (boxes.lines is None or boxes.lines.shape == (count,))
        and ((sizes > 0) & (sizes < 1e13)).all()
        and ((image_sizes >= 0) & (image_sizes < 1e9)).all()
        and (image < min(names, part.images)).all()
        and (classes < len(boxes.class_names)).all()
    )


def _count_names(packed: bytes, image_bytes: int) -> int:
    """Raises if they expand further than real names do."""
    inflater = zlib.decompressobj()
    sent = len(packed) + image_bytes
    text = inflater.decompress(packed, min(MOST_EXPANSION * sent + 1, MOST_NAME_BYTES))
    if not inflater.eof:
        raise ValueError("the names are too long")
    return text.decode().count("\0")
