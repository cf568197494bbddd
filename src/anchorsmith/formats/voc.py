"""PASCAL VOC: one XML file for each image, with corners in pixels.

A step of Python for each tag would be slow. So some dozens of files are put under one root, and one
XPath query fetches a field from all of their objects.
"""

import re
from collections import defaultdict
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
IMAGE_SETS = re.compile(r"/imagesets(/main)?$", re.IGNORECASE)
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
    flags = Numbering()
    flag_of_box = flags.of(texts["difficult"])
    is_set = np.array([flag.strip().lower() in ("1", "true") for flag in flags], bool)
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
        difficult=is_set[flag_of_box],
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

    VOC's `ImageSets/Main/*.txt` name the files of the `Annotations` folder beside them. Paddle's
    lists lie above the annotations, and each line ends with an XML file.
    """
    layout = Layout("voc", defaultdict(list))
    present = set(files)
    for (home, suffix), members in tree.groups(folder).items():
        lists = list(filter(LIST_NAME.search, members)) if suffix == "txt" else []
        base = IMAGE_SETS.sub("", home)
        for path in lists:
            by_stem = {paths.stem(file): file for file in paths.below(files, base)}
            lines = {line for line in listed_paths(tree.read(path)) if line[0] != "#"}
            if base == home:
                written = [line.split()[-1] for line in lines if line.lower().endswith(".xml")]
                places = [paths.normal(f"{home}/{each}") for each in written]
                listed = [at if at in present else by_stem.get(paths.stem(at)) for at in places]
            else:
                names = set(map(paths.name, lines))
                listed = [by_stem.get(n) or by_stem.get(paths.stem(n.split()[0])) for n in names]
            if any(listed):
                split = split_of(paths.stem(path))
                layout.splits[split] = sorted({*layout.splits[split], *filter(None, listed)})
            absent = listed.count(None)
            if absent:
                name = paths.relative(path, folder)
                layout.notes.append(f"{name} lists {absent:,} images that have no annotation file")
    if not layout.splits:
        return None
    layout.add_other(files)
    return layout


FORMAT = Format(
    ("xml",),
    per_image=True,
    recognise=recognise,
    read=read,
    lay_out_folder=lay_out_folder,
)
