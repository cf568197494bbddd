"""YOLO datasets that describe themselves: `data.yaml`, Darknet's `.data`, or lists of images."""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import yaml

from anchorsmith.errors import InputError, Reason
from anchorsmith.files import to_text
from anchorsmith.formats.base import Hints, Layout
from anchorsmith.formats.recognise import HEAD_BYTES, recognise
from anchorsmith.formats.splits import SPELLINGS, UNSPLIT, split_of
from anchorsmith.formats.text import is_image_list, numbered_lines
from anchorsmith.formats.yolo.listed import Listed, label_folders, places
from anchorsmith.storage import paths
from anchorsmith.storage.base import refuse_pointer
from anchorsmith.storage.tree import Tree

SUFFIXES = ("yaml", "yml", "data")
LIST_NAME = re.compile(rf"/({'|'.join(SPELLINGS)})\d*\.txt", re.IGNORECASE)
NOT_PATHS = ("null", "~", "none", "true", "false")
LARGEST_BYTES = 4 << 20


@dataclass
class Descriptor:
    path: str
    entries: dict[str, list[str]]
    """For each split, its folders of images or its list files, as written."""
    root: str = ""
    hints: Hints = field(default_factory=Hints)


def lay_out_folder(tree: Tree, folder: str, labels: list[str]) -> Layout | None:
    if not (descriptor := _find_descriptor(tree, folder, labels)):
        return None
    layout = _lay_out(tree, descriptor)
    if layout.splits:
        layout.add_other(labels)
        return layout
    if tree.refusal:
        raise tree.refusal
    note = f"no path in {paths.name(descriptor.path)} leads to labels"
    return Layout("yolo", {}, hints=layout.hints, notes=[note], described=True)


def lay_out_file(tree: Tree, path: str) -> Layout | None:
    if paths.suffix(path) in SUFFIXES:
        if descriptor := _read_descriptor(tree, path):
            return _lay_out(tree, descriptor)
        raise InputError(Reason.NO_BOXES, f"{path} names no train, val or test images")
    if not is_image_list(next(tree.storage.read([path], HEAD_BYTES))):
        return None
    folder = paths.parent(path)
    listed = Listed(tree, folder)
    if labels := listed.labels_of_list(path, [paths.parent(folder)]):
        return Layout("yolo", {UNSPLIT: labels}, notes=listed.notes, listed_images=listed.images)
    raise tree.refusal or InputError(
        Reason.NO_BOXES, f"{path} lists images, and no YOLO label files were found for them"
    )


def _read_descriptor(tree: Tree, path: str) -> Descriptor | None:
    """None if the file does not describe a dataset. Raises `InputError` if it is broken."""
    text = to_text(tree.read(path, LARGEST_BYTES))
    values = _darknet(tree, path, text) if paths.suffix(path) == "data" else _yaml(path, text)
    entries = {}
    for key, value in values.items():
        listed = value if isinstance(value, list) else [value]
        if key in SPELLINGS and value and all(isinstance(entry, str) for entry in listed):
            entries[SPELLINGS[key]] = listed
    if not entries:
        return None
    root = values.get("path")
    hints = Hints(_class_names(values.get("names")), _keypoint_values(values.get("kpt_shape")))
    return Descriptor(path, entries, root if isinstance(root, str) else "", hints)


def _find_descriptor(tree: Tree, folder: str, labels: list[str]) -> Descriptor | None:
    """The description, nearest the top of `folder`, that stands above all of these labels."""
    above = posixpath.commonprefix([labels[0], labels[-1]])
    files: dict[str, list[str]] = defaultdict(list)
    for (home, suffix), members in tree.grouped(tree.files(folder)).items():
        if above.startswith(home + "/") and (suffix != "txt" or home == folder):
            files[suffix] += members
    found = [_read_descriptor(tree, path) for suffix in SUFFIXES for path in files[suffix]]
    descriptors = sorted(filter(None, found), key=_preference)
    if not descriptors:
        return _from_lists(tree, files["txt"])
    first, *rest = descriptors
    for other in rest:
        if _preference(other) == _preference(first) and other.entries != first.entries:
            raise InputError(
                Reason.AMBIGUOUS_DATASET,
                f"{first.path} and {other.path} describe different datasets; point at one of them",
            )
    return first


def hints_near(tree: Tree, folder: str, labels: list[str]) -> Hints:
    """For labels that no description was found for: one above them, or a file of class names."""
    home = paths.parent(labels[0])
    for _ in range(3):
        for name in ("data.yaml", "dataset.yaml", "classes.txt", "obj.names"):
            if tree.kind(path := posixpath.join(home, name)) != "file":
                continue
            if paths.suffix(path) != "yaml":
                return Hints(_class_names(_lines(tree, path)))
            if described := _read_descriptor(tree, path):
                return described.hints
        # Above the source, only the folders of YOLO's own layout belong to the dataset.
        if len(home) <= len(folder) and "labels" not in home.split("/")[-2:]:
            break
        home = paths.parent(home)
    return Hints()


def _lay_out(tree: Tree, descriptor: Descriptor) -> Layout:
    folder = paths.parent(descriptor.path)
    # YOLOv5 resolves `path` from its repository, which is usually one folder up from the file.
    homes = [folder, paths.parent(folder)]
    if descriptor.root:
        # Ultralytics resolves it from a folder of datasets.
        homes += [f"{home}/datasets" for home in homes]
        homes = [*places(descriptor.root, homes, folder), folder]
    listed = Listed(tree, folder)
    layout = Layout(
        "yolo",
        {},
        hints=descriptor.hints,
        notes=listed.notes,
        listed_images=listed.images,
        described=True,
    )
    for split, entries in descriptor.entries.items():
        by_entry = []
        for entry in entries:
            tree.refusal = None
            if found := _labels_of_entry(tree, listed, entry, homes, folder):
                by_entry.append(found)
                continue
            layout.missing[split] = tree.refusal or InputError(
                Reason.NOT_FOUND,
                f"{paths.name(descriptor.path)} gives {entry} for the {split} split, "
                "and no YOLO label files were found for that",
            )
        if by_entry:
            layout.splits[split] = sorted(set().union(*by_entry)) if by_entry[1:] else by_entry[0]
    return layout


def _labels_of_entry(
    tree: Tree, listed: Listed, entry: str, homes: list[str], folder: str
) -> list[str]:
    end = "/".join(entry.replace("\\", "/").split("/")[-2:])
    as_written = list(places(entry, homes, folder, tails=False))
    for place in places(entry, homes, folder):
        # A tail without the split's name, such as `images`, would take in the other splits too.
        if place not in as_written and split_of(paths.relative(place, folder)) != split_of(end):
            continue
        if tree.kind(place) == "file":
            return listed.labels_of_list(place, homes)
        for candidate in label_folders(place):
            if found := recognise(tree, tree.files(candidate), ["yolo"]):
                if place not in as_written:
                    used = paths.relative(candidate, folder)
                    listed.notes.append(f"{entry} cannot be reached; {used} stands in for it")
                return found["yolo"]
    return []


def _preference(descriptor: Descriptor) -> tuple[int, bool, bool]:
    path = descriptor.path
    return path.count("/"), paths.suffix(path) == "data", paths.stem(path) != "data"


def _from_lists(tree: Tree, files: list[str]) -> Descriptor | None:
    named = [path for path in files if LIST_NAME.match(path, path.rfind("/"))]
    entries: dict[str, list[str]] = {}
    for path, head in zip(named, tree.storage.read(named, HEAD_BYTES), strict=True):
        refuse_pointer(head, path)
        if is_image_list(head):
            entries.setdefault(split_of(paths.stem(path)), []).append(paths.name(path))
    return Descriptor(named[0], entries) if "train" in entries else None


def _yaml(path: str, text: str) -> dict[str, Any]:
    try:
        # Every scalar stays text: a class named `no` is not False, and no tag builds anything.
        values = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        if "train" not in text:
            return {}
        cause = " ".join(str(error).split())
        raise InputError(Reason.BAD_DATASET, f"{path} is not valid YAML: {cause}") from None
    if not isinstance(values, dict):
        return {}
    return {
        key: value
        for key, value in values.items()
        if not isinstance(value, str) or value.lower() not in NOT_PATHS
    }


def _darknet(tree: Tree, path: str, text: str) -> dict[str, Any]:
    pairs = (line.split("#")[0].partition("=") for line in text.splitlines())
    values: dict[str, Any] = {key.strip(): value.strip() for key, _, value in pairs}
    # Here it names a metric, not a split.
    values.pop("eval", None)
    folder = paths.parent(path)
    for place in places(values.pop("names", ""), [folder], folder):
        if tree.kind(place) == "file":
            return {**values, "names": _lines(tree, place)}
    return values


def _lines(tree: Tree, path: str) -> list[str]:
    return [line for _, line in numbered_lines(tree.read(path))]


def _class_names(names: object) -> dict[int, str]:
    if isinstance(names, list):
        names = {str(place): name for place, name in enumerate(names)}
    if not isinstance(names, dict):
        return {}
    return {int(id_): name for id_, name in names.items() if id_.isdecimal() and type(name) is str}


def _keypoint_values(shape: object) -> int:
    match shape:
        case [str(points), str(values)] if (points + values).isdecimal():
            return int(points) * int(values)
    return 0
