"""Label Studio's exports as JSON, JSON-MIN, CSV or to storage, in percent of the image."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from anchorsmith.files import to_utf8
from anchorsmith.formats.base import Format, Hints, Unreadable
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.labels import Labels, to_numbers
from anchorsmith.formats.recognise import HEAD_BYTES
from anchorsmith.formats.shapes import around_ellipse, enclosing, turned
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.tables.sheet import header_with, records
from anchorsmith.formats.text import json_list, objects_in, parse_json, values_of
from anchorsmith.storage import paths
from anchorsmith.storage.image_header import IMAGE_SUFFIXES

Json = dict[str, Any]
ID_COLUMN = "annotation_id"
PLACE = ("x", "y", "width", "height", "rotation", "points", "original_width", "original_height")
ABOUT_A_REGION = ("labels", "choices", "textarea", "rating", "number", "taxonomy", "relation")
"""Kinds of result that describe another one, and may repeat its coordinates."""


def recognise(head: bytes) -> bool:
    marks = rb'"(original_width|from_name|was_cancelled|total_annotations|rectanglelabels)"+\s*:'
    is_json = head.lstrip().startswith((b"[", b"{"))
    return bool((is_json or header_with(head, ID_COLUMN)) and re.search(marks, head))


def read(files: list[bytes], hints: Hints) -> Labels:
    found = Collector()
    for task in _tasks(to_utf8(files[0])):
        # A task may show several images, and each region has the size of its own.
        images: dict[str, int] = {}
        for region, is_label in _regions(task):
            size = region.get("original_width"), region.get("original_height")
            key = f"{region.get('to_name')} {region.get('item_index')} {size[0]} {size[1]}"
            if key not in images and (size[0] or not images):
                images[key] = found.image(_image_name(task), *size)
            image = images[key if key in images else next(iter(images))]
            if not is_label:
                found.skip(image, Skip.IGNORED)
            elif "sequence" in region:
                raise Unreadable(
                    "it has only a video's key frames; export every frame, as COCO or YOLO"
                )
            elif corners := _corners(region):
                found.box(image, _label(region), [value / 100 for value in corners])
            else:
                found.skip(image, Skip.NOT_A_BOX)
        if not images:
            found.image(_image_name(task))
    return found.labels(normalized=True)


def _tasks(data: bytes) -> Iterator[Json]:
    start = data[:HEAD_BYTES].lstrip()[:1]
    if start == b"{":
        task = parse_json(data, Json)
        # A target storage holds each annotation in a file of its own, with its task inside.
        yield (
            {
                "data": values_of(task.get("task"), "data")[0],
                "id": task.get("id"),
                "annotations": [task],
            }
            if "result" in task
            else task
        )
    elif start in b"[":
        yield from json_list(data)
    else:
        for _, row in records(data, ID_COLUMN):
            yield {
                name: parse_json(cell.encode(), object) if cell.lstrip().startswith("[{") else cell
                for name, cell in row.items()
            }


def _regions(task: Json) -> Iterator[tuple[Json, bool]]:
    """Each region once, as one flat object, and whether it is a label that a person stands by."""
    if not task.keys() & {"annotations", "completions", "predictions"}:
        # JSON-MIN has no ids. It lists a region under each of its controls, at the same place.
        listed: dict[str, Json] = {}
        for values in task.values():
            repeats = Counter[str]()
            for each in objects_in(values):
                if each.keys() & {"original_width", "sequence"}:
                    repeats[place := str(values_of(each, *PLACE))] += 1
                    listed.setdefault(f"{place} {repeats[place]}", {}).update(each)
        yield from ((region, True) for region in listed.values())
    has_truth = any(work.get("ground_truth") for work in objects_in(task.get("annotations")))
    for key in ("annotations", "completions", "predictions"):
        for work in objects_in(task.get(key)):
            is_label = key != "predictions" and not work.get("was_cancelled")
            is_label = is_label and bool(work.get("ground_truth") or not has_truth)
            yield from ((region, is_label) for region in _merged(work.get("result")))


def _merged(results: Any) -> list[Json]:
    """The results of several controls for one region share an id and a place."""
    regions: dict[object, Json] = {}
    flat = [
        {**each, **each["value"]}
        for each in objects_in(results)
        if isinstance(each.get("value"), dict)
    ]
    ids = [str(each.get("id") or "") for each in flat]
    labels = {id_: each["labels"] for id_, each in zip(ids, flat, strict=True) if "labels" in each}
    counts = Counter(ids)
    for place, (id_, result) in enumerate(zip(ids, flat, strict=True)):
        if result.get("type") not in ABOUT_A_REGION:
            result["labels"] = result.get("labels") or labels.get(id_)
            key = str(values_of(result, "id", *PLACE)) if id_ and counts[id_] > 1 else place
            regions[key] = result | regions[key] if key in regions else result
    return list(regions.values())


def _corners(region: Json) -> list[float] | None:
    """In percent. Turning happens in pixels, about the top left corner or an ellipse's centre."""
    if "points" in region:
        return enclosing(region["points"])
    if not region.keys() & {"height", "radiusX"}:
        return None
    sides = ("radiusX", "radiusY") if "radiusX" in region else ("width", "height")
    x, y, across, down, degrees = to_numbers(
        [*map(region.get, ("x", "y", *sides)), region.get("rotation") or 0]
    ).tolist()
    aspect = 1
    if degrees:
        aspect = np.divide(*to_numbers(values_of(region, "original_width", "original_height")))
    x, across = x * aspect, across * aspect
    if "radiusX" in region:
        corners: list[float] | None = around_ellipse(x, y, across, down, degrees)
    else:
        # A rectangle that was dragged up or left has a negative side.
        corners = turned(
            (min(x, x + across), min(y, y + down), max(x, x + across), max(y, y + down)),
            degrees,
            (x, y),
        )
    return corners and [corners[0] / aspect, corners[1], corners[2] / aspect, corners[3]]


def _label(region: Json) -> Any:
    lists = (value for key, value in region.items() if key.endswith("labels"))
    return next((value[0] for value in lists if isinstance(value, list) and value), "")


def _image_name(task: Json) -> str:
    data = task["data"] if isinstance(task.get("data"), dict) else task
    texts = (value for value in data.values() if isinstance(value, str))
    return next((t for t in texts if paths.suffix(t) in IMAGE_SUFFIXES), f"task {task.get('id')}")


FORMAT = Format(("json", "csv", ""), per_image=False, recognise=recognise, read=read)
