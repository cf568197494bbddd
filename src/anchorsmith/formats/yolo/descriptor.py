"""YOLO datasets that describe themselves: by `data.yaml`, Darknet's `.data`, or lists of images."""

import posixpath
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import yaml

from anchorsmith.errors import InputError, Reason, ambiguous, bad_dataset
from anchorsmith.files import to_text
from anchorsmith.formats.base import Hints, Layout
from anchorsmith.formats.recognise import HEAD_BYTES
from anchorsmith.formats.splits import LIST_NAME, SPELLINGS, UNSPLIT, split_of
from anchorsmith.formats.text import is_image_list, numbered_lines
from anchorsmith.formats.yolo.label_finder import LabelFinder, places
from anchorsmith.storage import paths
from anchorsmith.storage.tree import Tree

SUFFIXES = ("yaml", "yml", "data")
NOT_PATHS = ("null", "~", "none", "true", "false")
LARGEST_BYTES = 4 << 20


@dataclass
class Descriptor:
    path: str
    entries: dict[str, list[str]]
    """For each split, its folders of images or its list files, as written."""
    root: str = ""
    """The `path:` that the entries start from."""
    hints: Hints = field(default_factory=Hints)


def lay_out_folder(tree: Tree, folder: str, labels: list[str]) -> Layout | None:
    descriptor = _find_descriptor(tree, folder, labels)
    if not descriptor:
        return None
    layout = _lay_out(tree, descriptor)
    if not layout.splits:
        if tree.refusal:
            raise tree.refusal
        layout.missing.clear()
        layout.notes.append(f"no path in {paths.name(descriptor.path)} leads to labels")
    return layout


def lay_out_file(tree: Tree, path: str) -> Layout | None:
    if paths.suffix(path) in SUFFIXES:
        descriptor = _read_descriptor(tree, path)
        if not descriptor:
            raise InputError(Reason.NO_BOXES, f"{path} names no train, val or test images")
        return _lay_out(tree, descriptor)

    if not is_image_list(tree.read(path, HEAD_BYTES)):
        return None
    layout = _lay_out(tree, Descriptor(path, {UNSPLIT: [paths.name(path)]}))
    if layout.missing:
        raise tree.refusal or InputError(
            Reason.NO_BOXES, f"{path} lists images, and no YOLO label files were found for them"
        )
    return layout


def hints_near(tree: Tree, folder: str, labels: list[str]) -> Hints:
    """For labels without a descriptor: looks above them for one, or for a file of class names."""
    home = paths.parent(labels[0])
    for _ in range(3):
        for name in ("data.yaml", "dataset.yaml", "classes.txt", "obj.names"):
            path = posixpath.join(home, name)
            if tree.kind(path) != "file":
                continue
            if paths.suffix(path) != "yaml":
                return Hints(_class_names(_lines(tree, path)))
            descriptor = _read_descriptor(tree, path)
            if descriptor:
                return descriptor.hints
        # Above the source, only the folders of YOLO's own layout belong to the dataset.
        if len(home) <= len(folder) and "labels" not in home.split("/")[-2:]:
            break
        home = paths.parent(home)
    return Hints()


def _find_descriptor(tree: Tree, folder: str, labels: list[str]) -> Descriptor | None:
    """Finds the descriptor, nearest the top of `folder`, that stands above all of these labels."""
    common_start = posixpath.commonprefix(labels)
    groups = tree.groups(folder)
    found = [
        _read_descriptor(tree, path)
        for (home, suffix), members in groups.items()
        if suffix in SUFFIXES and common_start.startswith(home + "/")
        for path in members
    ]
    descriptors = sorted(filter(None, found), key=_preference)
    if not descriptors:
        return _from_lists(tree, groups.get((folder, "txt"), []))
    first, *rest = descriptors
    for other in rest:
        if _preference(other) == _preference(first) and other.entries != first.entries:
            raise ambiguous(
                f"{first.path} and {other.path} describe different datasets; point at one of them"
            )
    return first


def _preference(descriptor: Descriptor) -> tuple[int, bool, bool]:
    """Sorts the highest first, then YAML before Darknet's, then the one that is called `data`."""
    path = descriptor.path
    return path.count("/"), paths.suffix(path) == "data", paths.stem(path) != "data"


def _from_lists(tree: Tree, files: list[str]) -> Descriptor | None:
    """Lists of images, such as `train.txt`, describe a dataset by themselves."""
    lists = [path for path in files if LIST_NAME.match(path, path.rfind("/"))]
    entries = defaultdict(list)
    for path in lists:
        if is_image_list(tree.read(path, HEAD_BYTES)):
            entries[split_of(paths.stem(path))].append(paths.name(path))
    return Descriptor(lists[0], entries) if "train" in entries else None


def _lay_out(tree: Tree, descriptor: Descriptor) -> Layout:
    folder = paths.parent(descriptor.path)
    # YOLOv5 resolves paths from its repository, which is usually one folder up from the file.
    homes = [folder, paths.parent(folder)]
    if descriptor.root:
        # Ultralytics resolves `path` from a folder of datasets.
        homes += [f"{home}/datasets" for home in homes]
        homes = [*places(descriptor.root, homes, folder), folder]

    layout = Layout("yolo", defaultdict(list), hints=descriptor.hints, described=True)
    finder = LabelFinder(tree, folder, homes, layout)
    for split, entries in descriptor.entries.items():
        for entry in entries:
            tree.refusal = None
            labels = finder.of_entry(entry)
            if not labels:
                layout.missing[split] = tree.refusal or InputError(
                    Reason.NOT_FOUND,
                    f"{paths.name(descriptor.path)} gives {entry} for the {split} split, "
                    "and no YOLO label files were found for that",
                )
            else:
                # They are sorted already, which makes this quick.
                layout.splits[split] = sorted(dict.fromkeys(layout.splits[split] + labels))
    return layout


def _read_descriptor(tree: Tree, path: str) -> Descriptor | None:
    """Returns None if the file does not describe a dataset. Raises if it is broken."""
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


def _yaml(path: str, text: str) -> dict[str, Any]:
    try:
        # Every scalar stays text: a class named `no` is not False, and no tag builds anything.
        values = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        if "train" not in text:
            return {}
        cause = " ".join(str(error).split())
        raise bad_dataset(f"{path} is not valid YAML: {cause}") from None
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
    # Here `eval` names a metric, and not a split.
    values.pop("eval", None)
    folder = paths.parent(path)
    for place in places(values.pop("names", ""), [folder], folder):
        if tree.kind(place) == "file":
            values["names"] = _lines(tree, place)
            break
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
