"""DOTA: one text file an image. A row is four points in pixels, a class and a difficulty."""

import re
from itertools import islice

from anchorsmith.formats.base import Format, Hints
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.labels import Labels
from anchorsmith.formats.shapes import enclosing
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.text import NUMBER, numbered_lines
from anchorsmith.formats.yolo.reader import select

HEADER = re.compile(r"(imagesource|gsd|acquisition dates?)\s*:", re.IGNORECASE)
CLEAN_ROW = re.compile(rf"(?:{NUMBER}\s+){{8}}[^\W\d]")


def recognise(head: bytes) -> bool:
    lines = (line for _, line in islice(numbered_lines(head), 12))
    return any(HEADER.match(line) or CLEAN_ROW.match(line) for line in lines)


def read(files: list[bytes], hints: Hints) -> Labels:
    found = Collector()
    for file, data in enumerate(files):
        image = found.image(file=file)
        for number, line in numbered_lines(data):
            fields = line.split()
            if len(fields) >= 9:
                difficulty = fields.pop() if len(fields) > 9 and fields[-1].isdecimal() else "0"
                corners = enclosing(zip(fields[0:8:2], fields[1:8:2], strict=True))
                found.box(image, " ".join(fields[8:]), corners, number, difficult=difficulty != "0")
            elif not HEADER.match(line):
                found.skip(image, Skip.MALFORMED, number)
    return found.labels(named=False, texts=files)


FORMAT = Format(("txt",), per_image=True, recognise=recognise, read=read, select=select)
