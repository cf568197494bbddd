"""What a user would write to read a dataset, and the bare cost of getting its bytes."""

import json
import os
from pathlib import Path
from xml.etree import ElementTree


def bare(folder: Path, head: int = 65536) -> int:
    total = 0
    for entry in os.scandir(folder):
        descriptor = os.open(entry.path, os.O_RDONLY)
        total += len(os.read(descriptor, head))
        os.close(descriptor)
    return total


def element_tree(folder: Path) -> list[tuple[object, ...]]:
    boxes = []
    for entry in os.scandir(folder):
        if entry.name.endswith(".xml"):
            root = ElementTree.parse(entry.path).getroot()
            size = root.find("size")
            frame = float(size.findtext("width")), float(size.findtext("height"))
            for found in root.findall("object"):
                box = found.find("bndbox")
                corners = [float(box.findtext(tag)) for tag in ("xmin", "ymin", "xmax", "ymax")]
                boxes.append((found.findtext("name"), corners, frame))
    return boxes


def json_load(path: Path) -> int:
    with open(path, "rb") as file:
        return len(json.load(file)["annotations"])
