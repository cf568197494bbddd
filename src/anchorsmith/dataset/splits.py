"""Finds the splits that folders, file names or VOC's ImageSets declare, and picks among them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from anchorsmith import formats, paths
from anchorsmith.dataset.layout import OTHER, UNSPLIT, Layout
from anchorsmith.dataset.recognise import HEAD_BYTES
from anchorsmith.dataset.tree import Tree
from anchorsmith.errors import invalid
from anchorsmith.formats.base import Unreadable
from anchorsmith.formats.text import utf8

SPELLINGS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validate", "eval", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
    "trainval": "trainval",
}
TRAINING: tuple[str, ...] = ("train", "trainval", OTHER)
ORDER = ("train", "trainval", "val", "test", OTHER)


def split_of(relative_path: str) -> str:
    """The split that a path names: by a whole step such as `train2017`, else by a word in one."""
    steps = [re.findall("[a-z]+", step) for step in reversed(relative_path.lower().split("/"))]
    for words in sorted(steps, key=lambda words: len(words) > 1):
        named = {SPELLINGS[word] for word in words if word in SPELLINGS}
        if named:
            return "trainval" if named >= {"train", "val"} else min(named, key=ORDER.index)
    return OTHER


def by_path(tree: Tree, files: list[str], folder: str, per_image: bool) -> dict[str, list[str]]:
    splits: dict[str, list[str]] = defaultdict(list)
    for (home, _), members in tree.grouped(files).items():
        if per_image:
            splits[split_of(paths.relative(home + "/", folder))] += members
            continue
        for path in members:
            splits[split_of(paths.relative(path[: path.rfind(".")], folder))].append(path)
    # A lone `train` among `bus` and `car` is a class.
    if OTHER in splits and splits.keys() <= {"train", OTHER}:
        return {UNSPLIT: files}
    return splits


def by_image_sets(tree: Tree, files: list[str], folder: str) -> Layout | None:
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
        lines = utf8(data).decode(errors="surrogateescape").replace("\\", "/").splitlines()
        names = {paths.name(line.strip()) for line in lines if line.strip()[:1] not in "#"}
        listed = [known.get(name) or known.get(paths.stem(name.split()[0])) for name in names]
        if members := sorted({file for file in listed if file}):
            split = layout.splits[SPELLINGS[paths.stem(path).lower()]]
            split[:] = sorted({*split, *members})
        if absent := listed.count(None):
            list_name = paths.relative(path, folder)
            layout.notes.append(f"{list_name} lists {absent:,} images that have no annotation file")
    if not layout.splits:
        return None
    add_other(layout, files)
    return layout


def add_other(layout: Layout, files: list[str]) -> None:
    if files in layout.splits.values():
        return
    if others := set(files).difference(*layout.splits.values()):
        layout.splits[OTHER] = sorted(others)


def look_inside(tree: Tree, layout: Layout) -> None:
    """Where paths declare no splits, a table's column or CVAT's subsets still may."""
    format_, files = formats.load(layout.format), layout.splits.get(UNSPLIT, [])
    if format_.per_image or not files:
        return
    heads = tree.storage.read(files, HEAD_BYTES)
    if not any(format_.may_declare_splits(utf8(head)) for head in heads):
        return
    found = defaultdict(list)
    for path, data in zip(files, tree.storage.read(files), strict=True):
        names = {OTHER}
        with suppress(Unreadable):
            names = (
                set(map(split_of, set(format_.read([data], layout.hints).images.splits))) or names
            )
        for name in names:
            found[name].append(path)
    if found.keys() - {OTHER}:
        layout.splits, layout.inner_splits = found, True


def choose(layout: Layout, asked: str) -> list[str]:
    """The splits to read, with a note in the layout when others are left out."""
    declared = in_order({*layout.splits, *layout.missing})
    if asked == "all":
        chosen = declared
    elif asked:
        wanted = [name.strip().lower() for name in asked.split(",")]
        chosen = in_order({SPELLINGS.get(name, name) for name in wanted})
    else:
        # Where nothing is named for training, what is not set aside for testing is.
        chosen = [*filter(TRAINING.__contains__, declared)][:1] or declared
        if chosen[0] not in (*TRAINING, UNSPLIT):
            layout.notes.append(f"there is no training split, so read {', '.join(chosen)}")
    for name in chosen:
        if name not in declared:
            has = "no splits" if declared == [UNSPLIT] else f"the splits {', '.join(declared)}"
            raise invalid(f"there is no split {name!r}: the dataset declares {has}")
    if absent := [name for name in chosen if name in layout.missing]:
        if absent == chosen or asked != "all" or layout.splits.keys() & absent:
            raise layout.missing[absent[0]]
        layout.notes += [str(layout.missing[name]) for name in absent]
        chosen = [name for name in chosen if name not in absent]
    if not asked and (others := [name for name in declared if name not in chosen]):
        layout.notes.append(
            f"read the {chosen[0]} split and not {', '.join(others)}; --split picks others, or all"
        )
    return chosen


def in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (ORDER.index(name) if name in ORDER else 9, name))
