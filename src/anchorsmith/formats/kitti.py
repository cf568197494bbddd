"""KITTI: one text file an image. A row is a class and 14 numbers, the 4th to 7th being corners."""

import re

from anchorsmith.formats.base import Format, Hints
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.labels import Labels
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.text import NUMBER, first_lines, numbered_lines, without_notes

# A class may hold spaces, and a score may follow the numbers.
ROW = re.compile(rf"([^\W\d][^.:]*?)((?:\s+{NUMBER})(?:\s+\S+){{13,14}})")
CLEAN_ROW = re.compile(rf"[^\W\d][^.:]*?(?:\s+{NUMBER}){{14,15}}")


def recognise(head: bytes) -> bool:
    return any(len(row.split()) < 20 and CLEAN_ROW.fullmatch(row) for row in first_lines(head))


def read(files: list[bytes], hints: Hints) -> Labels:
    found = Collector()
    for file, data in enumerate(files):
        image = found.image(file=file)
        for number, line in numbered_lines(data):
            row = ROW.fullmatch(line[:1000])
            if row:
                label, numbers = row.groups()
                skip = Skip.IGNORED if label.lower() == "dontcare" else Skip.KEPT
                found.box(image, label, numbers.split()[3:7], number, skip)
            else:
                found.skip(image, Skip.MALFORMED, number)
    return found.labels(texts=files)


FORMAT = Format(("txt",), per_image=True, recognise=recognise, read=read, select=without_notes)
