"""TFRecord, as TensorFlow's Object Detection API has it: an example an image, in fractions of it.

A record is its length, a checksum of that, a `tf.train.Example`, and a checksum of the example.
One record is in memory at a time. The second checksum, which is mostly of pixels, is not checked.
"""

import io
import struct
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
CASTAGNOLI, MASK_DELTA = 0x82F63B78, 0xA282EAD8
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


def recognise(head: bytes) -> bool:
    return len(head) >= HEADER.size and HEADER.unpack_from(head)[1] == checksum(head[:8])


def read(file: BinaryIO, hints: Hints) -> Labels:
    found, number = Collector(), 0
    for number, record in enumerate(_records(file), 1):
        example = _Example(record, number)
        size = example.first("image/width"), example.first("image/height")
        if not all(size) and isinstance(encoded := example.first("image/encoded"), bytes):
            size = image_size(io.BytesIO(encoded))
        name = example.first("image/filename") or example.first("image/source_id")
        image = found.image(_text(name or f"record {number}"), *size)
        labels = example["image/object/class/text"] or example["image/object/class/label"]
        flags = (
            example["image/object/is_crowd"] or example["image/object/group_of"],
            example["image/object/difficult"],
        )
        sides = [example[key] for key in CORNERS]
        count = max(map(len, sides))
        for *corners, label, is_crowd, difficult in islice(
            zip_longest(*sides, labels, *flags), count
        ):
            skip = (
                Skip.MALFORMED
                if min(map(len, sides)) < count
                else Skip.CROWD
                if is_crowd
                else Skip.KEPT
            )
            found.box(
                image,
                "" if label is None else _text(label),
                corners,
                skip=skip,
                difficult=bool(difficult),
            )
    if not number:
        raise Unreadable("it is empty")
    return found.labels(normalized=True)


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
        if not recognise(header) or (length := HEADER.unpack(header)[0]) > LARGEST_RECORD_BYTES:
            raise Unreadable(f"it is damaged at byte {file.tell() - len(header):,}")
        record = file.read(length)
        if len(file.read(4)) < 4:
            raise Unreadable("it is cut short")
        yield record


class _Example(dict[str, Any]):
    """The values of each feature."""

    def __init__(self, record: bytes, number: int) -> None:
        try:
            entries = _example_type().FromString(record).features.entries
        except DecodeError:
            raise Unreadable(f"record {number} is not a tf.train.Example") from None
        for entry in entries:
            lists = entry.feature.ListFields()
            self[entry.key.decode(errors="replace")] = lists[0][1].value if lists else ()

    def __missing__(self, key: str) -> tuple[()]:
        return ()

    def first(self, key: str) -> Any:
        return next(iter(self[key]), None)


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
