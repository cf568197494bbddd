"""RKNN's YOLO demos: whole numbers, one a line, and the same as an array in C++."""

from anchorsmith import v1
from anchorsmith.detectors import numbers


def write(result: v1.AnchorSet) -> v1.Export:
    exact = [[side for pair in level for side in pair] for level in numbers.by_level(result)]
    rows = [[max(round(side), 1) for side in level] for level in exact]
    array = str(rows).replace("[", "{").replace("]", "}")
    notes = [f"In C++: const int anchor[{len(rows)}][{len(rows[0])}] = {array};"]
    if rows != exact:
        notes.append("Rounded to whole pixels. A fit with --for rknn needs no rounding.")
    return v1.Export(text="".join(f"{side}\n" for row in rows for side in row), notes=notes)
