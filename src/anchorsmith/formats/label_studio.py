"""Label Studio's exports as JSON, JSON-MIN, CSV or to storage, in percent of the image.

An export is a list of *tasks*. A task shows one image or several, and has the *regions* that were
drawn on them. Each control of the labelling form writes its own *result* for a region, so results
are merged before they are counted.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from anchorsmith.files import to_utf8
from anchorsmith.formats import shapes
from anchorsmith.formats.base import Format, Hints, Unreadable
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.labels import Labels, to_number, to_numbers
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.tables.sheet import header_with, records
from anchorsmith.formats.text import Json, json_list, objects_in, parse_json, values_of
from anchorsmith.storage.image_header import is_image

ID_COLUMN = "annotation_id"
IMAGE_SIZE = ("original_width", "original_height")
PLACE = ("x", "y", "width", "height", "rotation", "points", *IMAGE_SIZE)
WORK = ("annotations", "completions", "predictions")
ABOUT_A_REGION = ("labels", "choices", "textarea", "rating", "number", "taxonomy", "relation")
"""The kinds of result that describe another one, and may repeat its coordinates."""


def recognise(head: bytes) -> bool:
    marks = rb'"(original_width|from_name|was_cancelled|total_annotations|rectanglelabels)"+\s*:'
    is_json = head.lstrip().startswith((b"[", b"{"))
    return bool((is_json or header_with(head, ID_COLUMN)) and re.search(marks, head))


def read(files: list[bytes], hints: Hints) -> Labels:
    found = Collector()
    for task in _tasks(to_utf8(files[0])):
        images: dict[str, int] = {}
        for region, is_label in _regions(task):
            width, height = map(region.get, IMAGE_SIZE)
            key = f"{region.get('to_name')} {region.get('item_index')} {width} {height}"
            # A region without a size goes with the task's first image.
            if key not in images and (width or not images):
                images[key] = found.image(_image_name(task), width, height)
            image = images.get(key, min(images.values()))

            if not is_label:
                found.skip(image, Skip.IGNORED)
                continue
            if "sequence" in region:
                raise Unreadable(
                    "it has only a video's key frames; export every frame, as COCO or YOLO"
                )
            percents = _corners(region)
            if percents:
                found.box(image, _label(region), [percent / 100 for percent in percents])
            else:
                found.skip(image, Skip.NOT_A_BOX)
        if not images:
            found.image(_image_name(task))
    return found.labels(normalized=True)


def _tasks(data: bytes) -> Iterator[Json]:
    if re.match(rb"\s*\{", data):
        task = parse_json(data, Json)
        if "result" in task:
            # A target storage holds each annotation in a file of its own, with its task inside.
            (shown,) = values_of(task.get("task"), "data")
            task = {"data": shown, "id": task.get("id"), "annotations": [task]}
        yield task
    elif re.match(rb"\s*(\[|$)", data):
        yield from json_list(data)
    else:
        for _, row in records(data, ID_COLUMN):
            yield {
                name: parse_json(cell.encode(), object) if cell.lstrip().startswith("[{") else cell
                for name, cell in row.items()
            }


def _regions(task: Json) -> Iterator[tuple[Json, bool]]:
    """Yields each region once, as a flat object, and whether a person stands by it as a label."""
    if not task.keys() & WORK:
        for region in _regions_of_json_min(task):
            yield region, True
    has_truth = any(work.get("ground_truth") for work in objects_in(task.get("annotations")))
    for kind in WORK:
        for work in objects_in(task.get(kind)):
            is_outranked = has_truth and not work.get("ground_truth")
            is_label = not (kind == "predictions" or work.get("was_cancelled") or is_outranked)
            for region in _merged(work.get("result")):
                yield region, is_label


def _regions_of_json_min(task: Json) -> list[Json]:
    """JSON-MIN has no ids. It lists a region under each of its controls, at the same place."""
    regions: dict[Any, Json] = {}
    for results in task.values():
        repeats = Counter[str]()
        for result in objects_in(results):
            if result.keys() & {"original_width", "sequence"}:
                place = str(values_of(result, *PLACE))
                repeats[place] += 1
                regions.setdefault((place, repeats[place]), {}).update(result)
    return list(regions.values())


def _merged(results: Any) -> list[Json]:
    """The results of several controls for one region share an id and a place."""
    flat = [
        each | each["value"] for each in objects_in(results) if isinstance(each.get("value"), dict)
    ]
    ids = [str(each.get("id") or "") for each in flat]
    labels = {id_: each["labels"] for id_, each in zip(ids, flat, strict=True) if "labels" in each}
    counts = Counter(ids)
    regions: dict[object, Json] = {}
    for place, (id_, result) in enumerate(zip(ids, flat, strict=True)):
        if result.get("type") not in ABOUT_A_REGION:
            result["labels"] = result.get("labels") or labels.get(id_)
            is_shared = id_ and counts[id_] > 1
            key = str(values_of(result, "id", *PLACE)) if is_shared else place
            regions[key] = result | regions.get(key, {})
    return list(regions.values())


def _corners(region: Json) -> shapes.Corners:
    """Returns the corners in percent, or None for a region without area."""
    if "points" in region:
        return shapes.around_points(region["points"])
    is_ellipse = "radiusX" in region
    if not is_ellipse and "height" not in region:
        return None
    sides = ("radiusX", "radiusY") if is_ellipse else ("width", "height")
    x, y, across, down = map(to_number, values_of(region, "x", "y", *sides))

    # A turn happens in pixels, so the two axes are first brought to one scale.
    degrees = to_number(region.get("rotation") or 0)
    aspect = np.divide(*to_numbers(values_of(region, *IMAGE_SIZE))) if degrees else 1
    x *= aspect
    across *= aspect
    if is_ellipse:
        corners = shapes.around_ellipse(x, y, across, down, degrees)
    else:
        # A rectangle that was dragged up or left has a negative side.
        left, right = sorted((x, x + across))
        top, bottom = sorted((y, y + down))
        corners = shapes.around_turned((left, top, right, bottom), degrees, complex(x, y))
    return corners and [corners[0] / aspect, corners[1], corners[2] / aspect, corners[3]]


def _label(region: Json) -> Any:
    for key, value in region.items():
        if key.endswith("labels") and isinstance(value, list) and value:
            return value[0]
    return ""


def _image_name(task: Json) -> str:
    shown = task["data"] if isinstance(task.get("data"), dict) else task
    for value in shown.values():
        if isinstance(value, str) and is_image(value):
            return value
    return f"task {task.get('id')}"


FORMAT = Format(("json", "csv", ""), per_image=False, recognise=recognise, read=read)
