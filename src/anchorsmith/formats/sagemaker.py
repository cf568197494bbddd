"""SageMaker Ground Truth's output manifest: one JSON line an image, in pixels."""

from anchorsmith.formats.base import Format, Hints, Unreadable
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.labels import Labels
from anchorsmith.formats.text import Json, json_lines, objects_in, values_of


def recognise(head: bytes) -> bool:
    return b'"source-ref"' in head and b'"image_size"' in head


def read(files: list[bytes], hints: Hints) -> Labels:
    found = Collector()
    for line, entry in json_lines(files[0], found):
        job = hints.columns.get("bbox") or _only_job(entry)
        boxes, sizes = values_of(entry.get(job), "annotations", "image_size")
        size = values_of(next(iter(objects_in(sizes)), None), "width", "height")
        image = found.image(entry.get("source-ref"), *size)
        (class_map,) = values_of(entry.get(f"{job}-metadata"), "class-map")
        for box in objects_in(boxes):
            class_id = str(box.get("class_id"))
            label = values_of(class_map, class_id)[0] or class_id
            found.box(image, label, values_of(box, "left", "top", "width", "height"), line)
    return found.labels(layouts=("xywh",))


def _only_job(entry: Json) -> str:
    """Returns the key of the entry's boxes. Each labelling job adds its own."""
    jobs = [
        key for key, value in entry.items() if isinstance(value, dict) and "annotations" in value
    ]
    if len(jobs) > 1:
        raise Unreadable(
            f"it holds the labelling jobs {', '.join(jobs)}; choose one with --columns bbox=NAME"
        )
    return jobs[0] if jobs else ""


FORMAT = Format(
    ("manifest", "jsonl", "json"),
    per_image=False,
    recognise=recognise,
    read=read,
    has_columns=lambda head, hints: recognise(head),
)
