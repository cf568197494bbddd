"""Finds the splits that folders, file names or VOC's ImageSets declare, and picks among them."""

import posixpath
from collections import defaultdict
from contextlib import suppress

from anchorsmith import formats
from anchorsmith.errors import invalid
from anchorsmith.files import to_utf8
from anchorsmith.formats.base import Layout, Unreadable
from anchorsmith.formats.recognise import heads
from anchorsmith.formats.splits import OTHER, SPELLINGS, UNSPLIT, in_order, split_of
from anchorsmith.results.phrases import some_of
from anchorsmith.storage import paths
from anchorsmith.storage.tree import Tree

TRAINING: tuple[str, ...] = ("train", "trainval", OTHER)


def by_path(
    tree: Tree, files: list[str], folder: str, per_image: bool, notes: list[str]
) -> dict[str, list[str]]:
    splits: dict[str, list[str]] = defaultdict(list)
    for (home, _), members in tree.grouped(files).items():
        if per_image:
            splits[split_of(paths.relative(home + "/", folder))] += members
            continue
        for path in members:
            splits[split_of(paths.relative(f"{home}/{paths.stem(path)}", folder))].append(path)
    if splits.keys() == {"train", OTHER}:
        # One neighbour of `train` is another split. Among `bus` and `car`, it is a class.
        if len(others := _top_names(splits[OTHER], splits["train"], folder)) == 1:
            return splits
        notes.append(
            f"read train together with {some_of(others)}; if it is the training split, point at it"
        )
    return {UNSPLIT: files} if splits.keys() <= {"train", OTHER} and OTHER in splits else splits


def _top_names(files: list[str], beside: list[str], folder: str) -> list[str]:
    """Of the files or folders that hold `files`, where their paths part from those `beside`."""
    ends = (paths.relative(path, folder) for path in (files[0], files[-1], beside[0], beside[-1]))
    common = posixpath.join(folder, posixpath.commonpath(list(ends)))
    return sorted({paths.relative(path, common).partition("/")[0] for path in files})


def look_inside(tree: Tree, layout: Layout) -> None:
    """Where paths declare no splits, a table's column or CVAT's subsets still may."""
    format_, files = formats.load(layout.format), layout.splits.get(UNSPLIT, [])
    if format_.per_image or not files:
        return
    if not any(_may_declare_splits(tree, layout, path) for path in files[:: len(files) // 64 + 1]):
        return
    found = defaultdict(list)
    for path in files:
        names = {OTHER}
        with suppress(Unreadable), format_.opened(tree.storage, path) as (content, _):
            written = set(format_.read(content, layout.hints).images.splits[:])
            names = set(map(split_of, written)) or names
        for name in names:
            found[name].append(path)
    if found.keys() - {OTHER}:
        layout.splits, layout.inner_splits = found, True


def _may_declare_splits(tree: Tree, layout: Layout, path: str) -> bool:
    format_ = formats.load(layout.format)
    if not format_.streams:
        return format_.may_declare_splits(to_utf8(next(heads(tree.storage, [path]))), layout.hints)
    with suppress(Unreadable), format_.opened(tree.storage, path) as (file, _):
        return format_.may_declare_splits(file, layout.hints)
    return False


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
        unnamed = (
            f" ({len(layout.splits[OTHER]):,} files)"
            if others[-1] == OTHER and not layout.inner_splits
            else ""
        )
        layout.notes.append(
            f"read the {chosen[0]} split and not {', '.join(others)}{unnamed}; "
            "--split picks others, or all"
        )
    return chosen
