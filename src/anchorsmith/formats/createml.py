"""Apple's CreateML: a JSON list of images, with each box as its centre and size in pixels."""

import re

from anchorsmith.formats.base import Format, Hints
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.labels import Labels
from anchorsmith.formats.text import json_list, objects_in, values_of


def recognise(head: bytes) -> bool:
    has_list = re.search(rb'"annotations?"\s*:\s*\[\s*(\]|\{.*?"coordinates")', head, re.DOTALL)
    has_image = re.search(rb'"image(filename)?"\s*:\s*"', head)
    return head.lstrip().startswith(b"[") and bool(has_list and has_image)


def read(files: list[bytes], hints: Hints) -> Labels:
    found = Collector()
    for entry in json_list(files[0]):
        image = found.image(entry.get("image") or entry.get("imagefilename"))
        for box in objects_in(entry.get("annotations") or entry.get("annotation")):
            values = values_of(box.get("coordinates"), "x", "y", "width", "height")
            found.box(image, box.get("label", ""), values)
    return found.labels(layouts=("cxcywh",))


FORMAT = Format(("json",), per_image=False, recognise=recognise, read=read)
