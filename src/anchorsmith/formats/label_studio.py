"""Label Studio's JSON and JSON-MIN exports, in percent of the image's original size."""

import re
from collections.abc import Iterator
from typing import Any

from anchorsmith.formats.base import Format, Hints
from anchorsmith.formats.collector import Collector, around_ellipse, enclosing, turned
from anchorsmith.formats.labels import Labels, to_numbers
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.text import objects_in, parse_json
from anchorsmith.storage import paths
from anchorsmith.storage.image_header import IMAGE_SUFFIXES

Json = dict[str, Any]
ABOUT_A_REGION = ("labels", "choices", "textarea", "rating", "number", "taxonomy", "relation")
"""Kinds of result that describe another one, and may repeat its coordinates."""


def recognise(head: bytes) -> bool:
    marks = rb'"(original_width|from_name|was_cancelled|total_annotations|rectanglelabels)"\s*:'
    return head.lstrip().startswith((b"[", b"{")) and bool(re.search(marks, head))


def read(files: list[bytes], hints: Hints) -> Labels:
    document, found = parse_json(files[0], object), Collector()
    for task in objects_in(document if isinstance(document, list) else [document]):
        regions = list(_regions(task))
        sized = next((region for region, _ in regions if "original_width" in region), {})
        size = sized.get("original_width"), sized.get("original_height")
        image = found.image(_image_name(task), *size)
        for region, is_label in regions:
            if not is_label:
                found.skip(image, Skip.IGNORED)
            elif corners := _corners(region):
                found.box(image, _label(region), [value / 100 for value in corners])
            else:
                found.skip(image, Skip.NOT_A_BOX)
    return found.labels(normalized=True)


def _regions(task: Json) -> Iterator[tuple[Json, bool]]:
    """Each region as one flat object, and whether it is a label that a person stands by."""
    if not task.keys() & {"annotations", "completions", "predictions"}:
        for values in task.values():
            yield from ((each, True) for each in objects_in(values) if "original_width" in each)
    has_truth = any(work.get("ground_truth") for work in objects_in(task.get("annotations")))
    for key in ("annotations", "completions", "predictions"):
        for work in objects_in(task.get(key)):
            is_label = key != "predictions" and not work.get("was_cancelled")
            is_label = is_label and bool(work.get("ground_truth") or not has_truth)
            results = [
                {**result, **result["value"]}
                for result in objects_in(work.get("result"))
                if isinstance(result.get("value"), dict)
            ]
            named = {str(r.get("id")): r["labels"] for r in results if "labels" in r}
            for result in results:
                if result.get("type") not in ABOUT_A_REGION:
                    yield {"labels": named.get(str(result.get("id"))), **result}, is_label


def _corners(region: Json) -> list[float] | None:
    """In percent. Turning happens in pixels, about the top left corner or an ellipse's centre."""
    if "points" in region:
        return enclosing(region["points"])
    if not region.keys() & {"height", "radiusX"}:
        return None
    sides = ("radiusX", "radiusY") if "radiusX" in region else ("width", "height")
    x, y, across, down = to_numbers([region.get(key) for key in ("x", "y", *sides)]).tolist()
    degrees, image_width, image_height = to_numbers(
        [region.get("rotation") or 0, region.get("original_width"), region.get("original_height")]
    )
    aspect = image_width / image_height if degrees else 1
    x, across = x * aspect, across * aspect
    if "radiusX" in region:
        corners: list[float] | None = around_ellipse(x, y, across, down, degrees)
    else:
        corners = turned((x, y, x + across, y + down), degrees, (x, y))
    return corners and [corners[0] / aspect, corners[1], corners[2] / aspect, corners[3]]


def _label(region: Json) -> Any:
    lists = (value for key, value in region.items() if key.endswith("labels"))
    return next((value[0] for value in lists if isinstance(value, list) and value), "")


def _image_name(task: Json) -> str:
    data = task["data"] if isinstance(task.get("data"), dict) else task
    texts = (value for value in data.values() if isinstance(value, str))
    return next((t for t in texts if paths.suffix(t) in IMAGE_SUFFIXES), f"task {task.get('id')}")


FORMAT = Format(("json",), per_image=False, recognise=recognise, read=read)
