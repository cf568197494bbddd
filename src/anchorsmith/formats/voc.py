"""PASCAL VOC: one XML file an image, with corners in pixels."""

from collections import defaultdict
from copy import copy
from functools import cache

import numpy as np
from lxml import etree

from anchorsmith.formats.base import Format, Hints, Layout
from anchorsmith.formats.labels import Images, Labels, encode, to_numbers
from anchorsmith.formats.splits import SPELLINGS
from anchorsmith.formats.text import Element, listed_paths, parse_xml, root_tag
from anchorsmith.storage import paths
from anchorsmith.storage.tree import Tree

CORNERS = ("bndbox/xmin", "bndbox/ymin", "bndbox/xmax", "bndbox/ymax")
ORDINARY_BOXES = etree.XPath("count(*/object/bndbox[1])")
FILES_A_TREE = 64
"""Enough to spread the cost of a query; few enough to stay in the processor's cache."""


def recognise(head: bytes) -> bool:
    # LabelMe's old web tool also writes <annotation>, but with polygons of <pt>.
    is_annotation = root_tag(head) == b"annotation"
    return is_annotation and (b"<bndbox" in head or b"<pt>" not in head)


def read(files: list[bytes], hints: Hints) -> Labels:
    per_image: dict[str, list[str]] = {"size/width": [], "size/height": []}
    per_box: dict[str, list[str]] = {path: [] for path in (*CORNERS, "name", "difficult")}
    counts, lines = [], []
    for start in range(0, len(files), FILES_A_TREE):
        documents = [parse_xml(data, "annotation") for data in files[start : start + FILES_A_TREE]]
        tree = etree.Element("files")
        tree.extend(documents)
        _adopt_strays(tree)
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

    names, classes = encode(per_box["name"])
    flags, difficult = encode(per_box["difficult"])
    sizes = np.column_stack([to_numbers(texts) for texts in per_image.values()])
    return Labels(
        images=Images(np.arange(len(files)), sizes),
        image=np.repeat(np.arange(len(files)), counts),
        corners=np.column_stack([to_numbers(per_box[path]) for path in CORNERS]),
        normalized=False,
        class_names=[name.strip() for name in names],
        classes=classes,
        lines=np.array(lines, np.int32),
        skips=np.zeros(len(lines), np.uint8),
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
    """VOC's `ImageSets/Main/*.txt` name the files of the `Annotations` folder beside them."""
    lists = [
        path
        for (home, suffix), members in tree.grouped(tree.files(folder)).items()
        if suffix == "txt" and home.lower().endswith(("/imagesets/main", "/imagesets"))
        for path in members
        if paths.stem(path).lower() in SPELLINGS
    ]
    layout = Layout("voc", defaultdict(list))
    for path, data in zip(lists, tree.storage.read(lists), strict=True):
        home = paths.inside(path[: path.lower().rindex("/imagesets/")])
        known = {paths.stem(file): file for file in files if file.startswith(home)}
        names = {paths.name(line) for line in listed_paths(data) if line[0] != "#"}
        listed = [known.get(name) or known.get(paths.stem(name.split()[0])) for name in names]
        if members := sorted({file for file in listed if file}):
            split = layout.splits[SPELLINGS[paths.stem(path).lower()]]
            split[:] = sorted({*split, *members})
        if absent := listed.count(None):
            list_name = paths.relative(path, folder)
            layout.notes.append(f"{list_name} lists {absent:,} images that have no annotation file")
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
    companion_suffixes=("txt",),
)
