"""TFRecord, as TensorFlow's Object Detection API has it: an example an image, in fractions of it.

A record is its length, a checksum of that, a `tf.train.Example`, and a checksum of the example.
One record is in memory at a time. The second checksum, which is mostly of pixels, is not checked.
"""

import io
import struct
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import islice, zip_longest
from typing import Any, BinaryIO

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from google.protobuf.message import DecodeError

from anchorsmith.formats.base import Format, Hints, Unreadable
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.labels import Labels
from anchorsmith.formats.skips import Skip
from anchorsmith.storage.image_header import image_size

HEADER = struct.Struct("<QI")
LARGEST_RECORD_BYTES = 1 << 30
CASTAGNOLI = 0x82F63B78
MASK_DELTA = 0xA282EAD8
CORNERS = [f"image/object/bbox/{name}" for name in ("xmin", "ymin", "xmax", "ymax")]
SCHEMA = """
name: "example.proto"
message_type {
  name: "Bytes"
  field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_BYTES }
}
message_type {
  name: "Floats"
  field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_FLOAT }
}
message_type {
  name: "Ints"
  field { name: "value" number: 1 label: LABEL_REPEATED type: TYPE_INT64 }
}
message_type {
  name: "Feature"
  field { name: "texts" number: 1 type_name: "Bytes" }
  field { name: "floats" number: 2 type_name: "Floats" }
  field { name: "ints" number: 3 type_name: "Ints" }
}
message_type {
  name: "Entry"
  field { name: "key" number: 1 type: TYPE_BYTES }
  field { name: "feature" number: 2 type_name: "Feature" }
}
message_type {
  name: "Features"
  field { name: "entries" number: 1 label: LABEL_REPEATED type_name: "Entry" }
}
message_type { name: "Example" field { name: "features" number: 1 type_name: "Features" } }
"""

Features = dict[str, Any]
"""The list of values of each feature. It is empty for one that the example lacks."""


def recognise(head: bytes) -> bool:
    return len(head) >= HEADER.size and HEADER.unpack_from(head)[1] == checksum(head[:8])


def read(file: BinaryIO, hints: Hints) -> Labels:
    found = Collector()
    number = 0
    for number, record in enumerate(_records(file), 1):
        _add_example(found, _features(record, number), number)
    if not number:
        raise Unreadable("it is empty")
    return found.labels(normalized=True)


def _add_example(found: Collector, features: Features, number: int) -> None:
    def first(key: str) -> Any:
        return next(iter(features[f"image/{key}"]), None)

    size = first("width"), first("height")
    if not all(size) and isinstance(first("encoded"), bytes):
        size = image_size(io.BytesIO(first("encoded")))
    name = first("filename") or first("source_id") or f"record {number}"
    image = found.image(_text(name), *size)

    sides = [features[key] for key in CORNERS]
    labels = features["image/object/class/text"] or features["image/object/class/label"]
    crowds = features["image/object/is_crowd"] or features["image/object/group_of"]
    objects = zip_longest(*sides, labels, crowds, features["image/object/difficult"], fillvalue="")
    counts = set(map(len, sides))
    for *corners, label, is_crowd, difficult in islice(objects, max(counts)):
        skip = Skip.CROWD if is_crowd else Skip.KEPT
        if len(counts) > 1:
            skip = Skip.MALFORMED
        found.box(image, _text(label), corners, skip=skip, difficult=bool(difficult))


def checksum(data: bytes) -> int:
    """CRC-32C, masked as TFRecord stores it."""
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ CASTAGNOLI * (crc & 1)
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + MASK_DELTA) & 0xFFFFFFFF


def _records(file: BinaryIO) -> Iterator[bytes]:
    while header := file.read(HEADER.size):
        length = int.from_bytes(header[:8], "little")
        if not recognise(header) or length > LARGEST_RECORD_BYTES:
            raise Unreadable(f"it is damaged at byte {file.tell() - len(header):,}")
        record = file.read(length)
        if len(file.read(4)) < 4:
            raise Unreadable("it is cut short")
        yield record


def _features(record: bytes, number: int) -> Features:
    try:
        entries = _example_type().FromString(record).features.entries
    except DecodeError:
        raise Unreadable(f"record {number} is not a tf.train.Example") from None
    features: Features = defaultdict(tuple)
    for entry in entries:
        for _, values in entry.feature.ListFields():
            features[_text(entry.key)] = values.value
    return features


@cache
def _example_type() -> Any:
    """TensorFlow's messages, by their field numbers."""
    pool = descriptor_pool.DescriptorPool()
    pool.Add(text_format.Parse(SCHEMA, descriptor_pb2.FileDescriptorProto()))
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Example"))


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


FORMAT = Format(
    ("tfrecord", "tfrecords", "record", "records", "tfrec", ""),
    per_image=False,
    recognise=recognise,
    read=read,
    streams=True,
)
