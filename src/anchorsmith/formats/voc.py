"""PASCAL VOC: one XML file an image, with corners in pixels."""

import re
from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from functools import cache

import numpy as np
from lxml import etree

from anchorsmith.formats.base import Format, Hints, Layout
from anchorsmith.formats.labels import Images, Labels, encode, to_numbers
from anchorsmith.formats.shapes import around_turned_box, enclosing, turned
from anchorsmith.formats.skips import Skip
from anchorsmith.formats.splits import SPELLINGS, split_of
from anchorsmith.formats.text import Element, listed_paths, parse_xml, root_tag
from anchorsmith.storage import paths
from anchorsmith.storage.tree import Tree

CORNERS = ("bndbox/xmin", "bndbox/ymin", "bndbox/xmax", "bndbox/ymax")
ORDINARY_BOXES = etree.XPath("count(*/object/bndbox[1])")
TURN = etree.XPath("string(attributes/attribute[name='rotation']/value)")
IMAGE_SETS = re.compile(r"/imagesets(/main)?$", re.IGNORECASE)
LIST_NAME = re.compile(rf"/({'|'.join(SPELLINGS)})(_list)?\.txt$", re.IGNORECASE)
FILES_A_TREE = 64
"""Enough to spread the cost of a query; few enough to stay in the processor's cache."""


def recognise(head: bytes) -> bool:
    return root_tag(head).lower() == b"annotation"


def read(files: list[bytes], hints: Hints) -> Labels:
    per_image: dict[str, list[str]] = {"size/width": [], "size/height": []}
    per_box: dict[str, list[str]] = {path: [] for path in (*CORNERS, "name", "difficult")}
    counts, lines, skips = [], [], dict[int, Skip]()
    for start in range(0, len(files), FILES_A_TREE):
        documents = [parse_xml(data, "annotation") for data in files[start : start + FILES_A_TREE]]
        tree = etree.Element("files")
        tree.extend(documents)
        _adopt_strays(tree)
        _adopt_sizes(tree)
        objects: list[Element] = []
        for document in documents:
            before = len(objects)
            objects += document.iterchildren("object")
            counts.append(len(objects) - before)
        lines += [element.sourceline for element in objects]
        for path, texts in per_image.items():
            texts += _column(tree, "*", documents, path)
        for path, texts in per_box.items():
            texts += _column(tree, "*/object", objects, path)
        first = len(lines) - len(objects)
        if "" in per_box[CORNERS[0]][first:] or next(tree.iter("attribute"), None) is not None:
            for place, element in enumerate(objects, first):
                if element.findtext("deleted", "").strip() == "1":
                    skips[place] = Skip.IGNORED
                for path, value in zip(CORNERS, _other_shape(element) or (), strict=False):
                    per_box[path][place] = str(value)

    names, classes = encode(per_box["name"])
    flags, difficult = encode(per_box["difficult"])
    sizes = np.column_stack([to_numbers(texts) for texts in per_image.values()])
    reasons = np.zeros(len(lines), np.uint8)
    reasons[list(skips)] = list(skips.values())
    return Labels(
        images=Images(np.arange(len(files)), sizes),
        image=np.repeat(np.arange(len(files)), counts),
        corners=np.column_stack([to_numbers(per_box[path]) for path in CORNERS]),
        normalized=False,
        class_names=[name.strip() for name in names],
        classes=classes,
        lines=np.array(lines, np.int32),
        skips=reasons,
        difficult=np.array([f.strip().lower() in ("1", "true") for f in flags], bool)[difficult],
    )


def _adopt_strays(tree: Element) -> None:
    """Make an object of its own of each box that is wrapped deeper, or is an object's second."""
    if len(list(tree.iter("bndbox"))) == ORDINARY_BOXES(tree):
        return
    for document in tree:
        for box in document.xpath(".//object/bndbox"):
            holder = box.getparent()
            if holder.getparent() is not document or holder.find("bndbox") is not box:
                adopted = etree.SubElement(document, "object")
                adopted.extend(map(copy, (box, *holder.iterchildren("name", "difficult"))))
                adopted.sourceline = box.sourceline  # type: ignore[misc]


def _adopt_sizes(tree: Element) -> None:
    """LabelMe's XML, which CVAT also writes, has other names for them."""
    for size in list(tree.iter("imagesize")):
        size.tag = "size"
        for side in size:
            side.tag = {"ncols": "width", "nrows": "height"}.get(str(side.tag), side.tag)


def _other_shape(element: Element) -> Sequence[float] | None:
    """The corners around an object that is turned, or is a polygon."""
    if (box := element.find("robndbox")) is not None:
        *sides, radians = to_numbers([box.findtext(tag) for tag in ("cx", "cy", "w", "h", "angle")])
        return around_turned_box(*sides, np.degrees(radians))  # type: ignore[call-arg]
    if element.find(CORNERS[0]) is not None:
        left, top, right, bottom = corners = to_numbers(
            [element.findtext(p) for p in CORNERS]
        ).tolist()
        (degrees,) = to_numbers([TURN(element)])
        return (
            turned(corners, degrees, ((left + right) / 2, (top + bottom) / 2))
            if abs(degrees) > 0
            else None
        )
    for outline in element.iterchildren("polygon", "bndbox", "points", "quad"):
        xs, ys = (
            [each.text for each in outline.iter("*") if re.fullmatch(rf"{axis}\d*", str(each.tag))]
            for axis in "xy"
        )
        pairs = [(each.text or "").split(",") for each in outline.iter("point")]
        return enclosing(zip(xs, ys, strict=False) if xs else pairs)
    return None


def _column(tree: Element, owners_path: str, owners: list[Element], path: str) -> list[str]:
    """The text at `path` below each owner. One query serves them all unless only some have it."""
    texts: list[str] = _first_texts(owners_path, path)(tree)
    if len(texts) == len(owners):
        return texts
    return [owner.findtext(path, "") for owner in owners] if texts else [""] * len(owners)


@cache
def _first_texts(owners_path: str, path: str) -> etree.XPath:
    steps = "/".join(f"{step}[1]" for step in (*path.split("/"), "text()"))
    return etree.XPath(f"{owners_path}/{steps}", smart_strings=False, regexp=False)


def lay_out_folder(tree: Tree, folder: str, files: list[str]) -> Layout | None:
    """VOC's `ImageSets/Main/*.txt` name the files of the `Annotations` folder beside them.
    Paddle's lists lie above the annotations, and pair each image with its XML file."""
    layout = Layout("voc", defaultdict(list))
    for (home, suffix), members in tree.grouped(tree.files(folder)).items():
        base = IMAGE_SETS.sub("", home)
        lists = [path for path in members if suffix == "txt" and LIST_NAME.search(path)]
        known = {paths.stem(file): file for file in paths.below(files, base)} if lists else {}
        for path in lists:
            lines = {line for line in listed_paths(tree.read(path)) if line[0] != "#"}
            if base == home:
                listed = _paired(lines, home, files, known)
            else:
                names = set(map(paths.name, lines))
                listed = [known.get(n) or known.get(paths.stem(n.split()[0])) for n in names]
            if found := {file for file in listed if file}:
                split = layout.splits[split_of(paths.stem(path))]
                split[:] = sorted({*split, *found})
            if absent := listed.count(None):
                name = paths.relative(path, folder)
                layout.notes.append(f"{name} lists {absent:,} images that have no annotation file")
    if not layout.splits:
        return None
    layout.add_other(files)
    return layout


def _paired(
    lines: set[str], home: str, files: list[str], by_stem: dict[str, str]
) -> list[str | None]:
    """The XML file that each line ends with: as written, or else by its name alone."""
    present = set(files)
    written = [line.split()[-1] for line in lines if line.lower().endswith(".xml")]
    places = [paths.normal(f"{home}/{path}") for path in written]
    return [path if path in present else by_stem.get(paths.stem(path)) for path in places]


FORMAT = Format(
    ("xml",),
    per_image=True,
    recognise=recognise,
    read=read,
    lay_out_folder=lay_out_folder,
)
