"""PASCAL VOC: one XML file for each image, with corners in pixels.

A step of Python for each tag would be slow. So some dozens of files are put under one root, and one
XPath query fetches a field from all of their objects.
"""

import re
from collections import Counter, defaultdict
from copy import copy
from functools import cache

import numpy as np
from lxml import etree

from anchorsmith.formats import shapes
from anchorsmith.formats.base import Format, Hints, Layout
from anchorsmith.formats.labels import Images, Labels, Numbering, to_number, to_numbers
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.splits import LIST_NAME, split_of
from anchorsmith.formats.text import Element, listed_paths, parse_xml, root_tag
from anchorsmith.storage import paths
from anchorsmith.storage.tree import Tree

SIZE = ("size/width", "size/height")
CORNERS = ("bndbox/xmin", "bndbox/ymin", "bndbox/xmax", "bndbox/ymax")
ORDINARY_BOXES = etree.XPath("count(*/object/bndbox[1])")
ROTATION = etree.XPath("string(attributes/attribute[name='rotation']/value)")
FOLDER_OF_LISTS = re.compile(r"/(imagesets(/main)?|splits?|lists?)$", re.IGNORECASE)
FILES_A_TREE = 64
"""Enough to spread the cost of a query, and few enough to stay in the processor's cache."""


def recognise(head: bytes) -> bool:
    return root_tag(head).lower() == b"annotation"


def read(files: list[bytes], hints: Hints) -> Labels:
    texts: dict[str, list[str]] = defaultdict(list)
    """By their path: one for each image under `SIZE`, and one for each object under the rest."""
    object_counts = []
    lines: list[int | None] = []
    deleted = []
    for start in range(0, len(files), FILES_A_TREE):
        documents = [parse_xml(data, "annotation") for data in files[start : start + FILES_A_TREE]]
        tree = etree.Element("files")
        tree.extend(documents)
        _adopt_stray_boxes(tree)
        _rename_sizes(tree)

        objects: list[Element] = []
        for document in documents:
            before = len(objects)
            objects += document.iterchildren("object")
            object_counts.append(len(objects) - before)
        first = len(lines)
        lines += [element.sourceline for element in objects]
        for path in SIZE:
            texts[path] += _texts_at(path, tree, "*", documents)
        for path in (*CORNERS, "name", "difficult"):
            texts[path] += _texts_at(path, tree, "*/object", objects)

        # Only where an object lacks a plain box, or has attributes, is each looked at by itself.
        if "" in texts[CORNERS[0]][first:] or next(tree.iter("attribute"), None) is not None:
            for place, element in enumerate(objects, first):
                if element.findtext("deleted", "").strip() == "1":
                    deleted.append(place)
                for path, value in zip(CORNERS, _other_shape(element) or (), strict=False):
                    texts[path][place] = str(value)

    names = Numbering()
    classes = names.of(texts["name"])
    skips = np.zeros(len(lines), np.uint8)
    skips[deleted] = Skip.IGNORED
    numbers = np.arange(len(files))
    return Labels(
        images=Images(numbers, np.column_stack([to_numbers(texts[path]) for path in SIZE])),
        image=np.repeat(numbers, object_counts),
        corners=np.column_stack([to_numbers(texts[path]) for path in CORNERS]),
        normalized=False,
        class_names=list(map(str.strip, names)),
        classes=classes,
        lines=np.array(lines, np.int32),
        skips=skips,
        difficult=np.array(
            [flag.strip().lower() in ("1", "true") for flag in texts["difficult"]], bool
        ),
    )


def _adopt_stray_boxes(tree: Element) -> None:
    """Makes an object of its own of each box that is wrapped deeper, or is an object's second."""
    if len(list(tree.iter("bndbox"))) == ORDINARY_BOXES(tree):
        return
    for document in tree:
        for box in document.xpath(".//object/bndbox"):
            holder = box.getparent()
            if holder.getparent() is not document or holder.find("bndbox") is not box:
                adopted = etree.SubElement(document, "object")
                adopted.extend(map(copy, (box, *holder.iterchildren("name", "difficult"))))
                adopted.sourceline = box.sourceline  # type: ignore[misc]


def _rename_sizes(tree: Element) -> None:
    """LabelMe's XML, which CVAT also writes, has other tags for an image's size."""
    renamed = {"imagesize": "size", "ncols": "width", "nrows": "height"}
    for element in list(tree.iter(*renamed)):
        element.tag = renamed[str(element.tag)]


def _other_shape(element: Element) -> shapes.Corners:
    """The corners around an object that is turned or is a polygon, and None for any other."""
    turned = element.find("robndbox")
    if turned is not None:
        degrees = np.degrees(to_number(turned.findtext("angle")))
        return shapes.around_turned_box(*map(turned.findtext, ("cx", "cy", "w", "h")), degrees)
    if element.find(CORNERS[0]) is not None:
        degrees = to_number(ROTATION(element))
        if abs(degrees) > 0:
            return shapes.around_turned(list(map(element.findtext, CORNERS)), degrees)
        return None
    for outline in element.iterchildren("polygon", "bndbox", "points", "quad"):
        # The points are tags such as <x1> and <y1>, or each is a <point> with "x,y" in it.
        xs, ys = (
            [each.text for each in outline.iter("*") if re.fullmatch(rf"{axis}\d*", str(each.tag))]
            for axis in "xy"
        )
        pairs = [(each.text or "").split(",") for each in outline.iter("point")]
        return shapes.around_points(zip(xs, ys, strict=False) if xs else pairs)
    return None


def _texts_at(path: str, tree: Element, owners_path: str, owners: list[Element]) -> list[str]:
    """The text at `path` below each owner. One query serves them all, unless only some have it."""
    texts: list[str] = _query(owners_path, path)(tree)
    if not texts:
        return [""] * len(owners)
    if len(texts) == len(owners):
        return texts
    return [owner.findtext(path, "") for owner in owners]


@cache
def _query(owners_path: str, path: str) -> etree.XPath:
    """Finds the first text at `path` below each owner."""
    steps = "/".join(f"{step}[1]" for step in (*path.split("/"), "text()"))
    return etree.XPath(f"{owners_path}/{steps}", smart_strings=False, regexp=False)


def lay_out_folder(tree: Tree, folder: str, files: list[str]) -> Layout | None:
    """Finds the lists that declare splits.

    VOC's `ImageSets/Main/*.txt` name the files of the `Annotations` folder beside them. Other lists
    lie above the annotations, and give each image's name or path. Paddle's add its XML file.
    """
    layout = Layout("voc", defaultdict(list))
    groups = tree.groups(folder).items()
    texts = (path for (_, suffix), members in groups if suffix == "txt" for path in members)
    for path in filter(LIST_NAME.search, texts):
        base = FOLDER_OF_LISTS.sub("", paths.parent(path))
        listed = _listed_files(listed_paths(tree.read(path)), base, paths.below(files, base))
        if any(listed):
            split = split_of(paths.stem(path))
            layout.splits[split] = sorted({*layout.splits[split], *filter(None, listed)})
        absent = listed.count(None)
        if absent:
            name = paths.relative(path, folder)
            layout.notes.append(f"{name} lists {absent:,} images that have no annotation file")
    return layout if layout.splits else None


def _listed_files(lines: list[str], base: str, files: list[str]) -> list[str | None]:
    """Returns the file that each line stands for, or None. Paths start from `base`."""
    stems = Counter(map(paths.stem, files))
    # A stem that several files have says nothing.
    known = {paths.stem(file): file for file in files if stems[paths.stem(file)] == 1}
    known.update(zip(files, files, strict=True))
    listed = []
    for line in set(lines):
        if files and not line.startswith("#"):
            words = line.split()
            as_path = paths.normal(f"{base}/{words[-1]}")
            keys = as_path, paths.name(line), paths.stem(line), paths.stem(words[0])
            listed.append(next(filter(None, map(known.get, keys)), None))
    return listed


FORMAT = Format(
    ("xml",),
    per_image=True,
    recognise=recognise,
    read=read,
    lay_out_folder=lay_out_folder,
)
