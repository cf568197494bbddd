"""DOTA: one text file for each image. A row is four points in pixels, a class and a difficulty."""

import re

from anchorsmith.formats.base import Format, Hints
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.labels import Labels
from anchorsmith.formats.shapes import around_points
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.text import NUMBER, first_lines, numbered_lines, without_notes

HEADER = re.compile(r"(imagesource|gsd|acquisition dates?)\s*:", re.IGNORECASE)
CLEAN_ROW = re.compile(rf"(?:{NUMBER}\s+){{8}}[^\W\d]")


def recognise(head: bytes) -> bool:
    return any(HEADER.match(line) or CLEAN_ROW.match(line) for line in first_lines(head))


def read(files: list[bytes], hints: Hints) -> Labels:
    found = Collector()
    for file, data in enumerate(files):
        image = found.image(file=file)
        for number, line in numbered_lines(data):
            fields = line.split()
            if len(fields) >= 9:
                has_difficulty = len(fields) > 9 and fields[-1].isdecimal()
                difficult = has_difficulty and fields.pop() != "0"
                corners = around_points(zip(fields[0:8:2], fields[1:8:2], strict=True))
                found.box(image, " ".join(fields[8:]), corners, number, difficult=difficult)
            elif not HEADER.match(line):
                found.skip(image, Skip.MALFORMED, number)
    return found.labels(texts=files)


FORMAT = Format(("txt",), per_image=True, recognise=recognise, read=read, select=without_notes)
