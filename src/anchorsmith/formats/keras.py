"""keras-yolo lists: a line holds an image's path, then boxes as `left,top,right,bottom,class`."""

import re

from anchorsmith.formats.base import Format, Hints
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.labels import Labels
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.text import numbered_lines
from anchorsmith.storage.image_header import IMAGE_SUFFIXES

# A path may hold spaces, so it ends at its suffix.
LINE = re.compile(rf"(.*?\.(?:{'|'.join(sorted(IMAGE_SUFFIXES))}))(?:\s+(.*))?", re.IGNORECASE)
FIRST_BOX = re.compile(r"(-?[\d.]+,){4}[^,\s]+(\s|$)")


def recognise(head: bytes) -> bool:
    lines = (LINE.fullmatch(line) for _, line in numbered_lines(head))
    return any(line and FIRST_BOX.match(line[2] or "") for line in lines)


def read(files: list[bytes], hints: Hints) -> Labels:
    found = Collector()
    for number, text in numbered_lines(files[0]):
        line = LINE.fullmatch(text)
        if not line:
            found.skip(found.image(), Skip.MALFORMED, number)
            continue
        path, boxes = line.groups("")
        image = found.image(path)
        for box in boxes.split():
            *corners, label = box.split(",")
            found.box(image, label, corners, number)
    return found.labels(layouts=("xyxy",))


FORMAT = Format(("txt",), per_image=False, recognise=recognise, read=read)
