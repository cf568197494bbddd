"""KITTI: one text file an image. A row is a class and 14 numbers, the 4th to 7th being corners."""

import re
from itertools import islice

from anchorsmith.formats.base import Format, Hints
from anchorsmith.formats.collector import Collector
from anchorsmith.formats.labels import Labels
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.text import NUMBER, numbered_lines
from anchorsmith.formats.yolo.reader import select

# A class may hold spaces, and a score may follow the numbers.
ROW = re.compile(rf"([^\W\d][^.:]*?)((?:\s+{NUMBER})(?:\s+\S+){{13,14}})")
CLEAN_ROW = re.compile(rf"[^\W\d][^.:]*?(?:\s+{NUMBER}){{14,15}}")


def recognise(head: bytes) -> bool:
    rows = (line for _, line in islice(numbered_lines(head), 12))
    return any(len(row.split()) < 20 and CLEAN_ROW.fullmatch(row) for row in rows)


def read(files: list[bytes], hints: Hints) -> Labels:
    found = Collector()
    for file, data in enumerate(files):
        image = found.image(file=file)
        for number, line in numbered_lines(data):
            if row := ROW.fullmatch(line[:1000]):
                skip = Skip.IGNORED if row[1].lower() == "dontcare" else Skip.KEPT
                found.box(image, row[1], row[2].split()[3:7], number, skip)
            else:
                found.skip(image, Skip.MALFORMED, number)
    return found.labels(named=False, texts=files)


FORMAT = Format(("txt",), per_image=True, recognise=recognise, read=read, select=select)
