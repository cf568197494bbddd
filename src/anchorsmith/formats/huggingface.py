"""Hugging Face's `metadata.jsonl`. Nothing in it says how a `bbox` is laid out."""

import re
from collections.abc import Iterable
from typing import Any

from anchorsmith.formats.base import Format, Hints
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.labels import Labels, are_fractions
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.text import Json, json_lines, objects_in

CLASS_KEYS = ("category", "categories", "category_id", "label", "labels")


def recognise(head: bytes) -> bool:
    return all(re.search(rb'"%b"\s*:' % key, head) for key in (b"file_name", b"objects", b"bbox"))


def read(files: list[bytes], hints: Hints) -> Labels:
    found = Collector()
    return from_records(json_lines(files[0], found), found)


def from_records(records: Iterable[tuple[int, Json]], found: Collector) -> Labels:
    """Takes pairs of a line and its record. The Hub's Parquet files hold the same records."""
    for line, record in records:
        name = record.get("file_name") or f"row {line}"
        image = found.image(name, record.get("width"), record.get("height"))
        for each in _objects(record.get("objects")):
            label = next((each[key] for key in CLASS_KEYS if key in each), "")
            skip = Skip.CROWD if each.get("iscrowd") else Skip.KEPT
            found.box(image, label, each.get("bbox"), line, skip)
    labels = found.labels(layouts=("xywh", "xyxy", "cxcywh"))
    labels.normalized = are_fractions(labels.corners)
    return labels


def _objects(objects: Any) -> Iterable[Json]:
    """An image's objects come as a list of them, or as one object of lists."""
    if not isinstance(objects, dict):
        return objects_in(objects)
    lists = {key: values for key, values in objects.items() if isinstance(values, list)}
    return [
        {key: values[place] for key, values in lists.items() if place < len(values)}
        for place in range(len(lists.get("bbox", ())))
    ]


FORMAT = Format(("jsonl",), per_image=False, recognise=recognise, read=read)
