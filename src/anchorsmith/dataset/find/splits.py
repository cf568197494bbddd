"""Finds the splits that paths or the files' contents declare, and chooses among them."""

import posixpath
from collections import defaultdict
from contextlib import suppress

from anchorsmith import formats
from anchorsmith.dataset.find.lookalikes import by_place
from anchorsmith.errors import invalid, some_of
from anchorsmith.files import to_utf8
from anchorsmith.formats.base import Format, Hints, Layout, Unreadable
from anchorsmith.formats.labels import Images
from anchorsmith.formats.recognise import heads
from anchorsmith.formats.splits import OTHER, SPELLINGS, UNSPLIT, in_order, split_of
from anchorsmith.storage import paths
from anchorsmith.storage.tree import Tree

TRAINING = ("train", "trainval", OTHER)
"""A fit reads the first of these that is there. What is not set aside for testing is trained on."""


def by_path(
    tree: Tree, files: list[str], folder: str, per_image: bool, notes: list[str]
) -> dict[str, list[str]]:
    """Returns the files by the split that their folders name, or else their own names."""
    splits: dict[str, list[str]] = defaultdict(list)
    for place, members in by_place(tree, files, folder, per_image).items():
        splits[split_of(place if per_image else posixpath.splitext(place)[0])] += members
    if splits.keys() == {OTHER}:
        return {UNSPLIT: files}
    if splits.keys() == {"train", OTHER}:
        # With one neighbour, `train` is a split. Among `bus` and `car`, it is a class.
        neighbours = _top_names(splits[OTHER], files)
        if len(neighbours) > 1:
            notes.append(
                f"read train together with {some_of(neighbours)}; if it is the training split, "
                "point at it"
            )
            return {UNSPLIT: files}
    return splits


def _top_names(some: list[str], files: list[str]) -> list[str]:
    """Names the files or folders that hold `some` of the sorted `files`, where their paths part."""
    common = paths.parent(posixpath.commonprefix(files))
    return sorted({paths.relative(path, common).partition("/")[0] for path in some})


def look_inside(tree: Tree, layout: Layout) -> None:
    """Where paths declare no splits, a table's column or CVAT's subsets still may."""
    format_ = formats.load(layout.format)
    files = layout.splits.get(UNSPLIT, [])
    if not any(_may_declare(tree, format_, path, layout.hints) for path in paths.spread(files, 64)):
        return
    found = defaultdict(list)
    for path in files:
        written = set(images_in(tree, format_, path, layout.hints).splits[:])
        for name in in_order(set(map(split_of, written))) or [OTHER]:
            found[name].append(path)
    if found.keys() != {OTHER}:
        layout.splits = found
        layout.inner_splits = True


def images_in(tree: Tree, format_: Format, path: str, hints: Hints) -> Images:
    """Parses a file for its images alone. An unreadable one has none, and is reported later."""
    with suppress(Unreadable), format_.opened(tree.storage, path) as (content, _):
        return format_.read(content, hints).images
    return Images.one_a_file(0)


def _may_declare(tree: Tree, format_: Format, path: str, hints: Hints) -> bool:
    may_declare = format_.may_declare_splits
    if not may_declare:
        return False
    if not format_.streams:
        return may_declare(to_utf8(next(heads(tree.storage, [path]))), hints)
    with suppress(Unreadable), format_.opened(tree.storage, path) as (file, _):
        return may_declare(file, hints)
    return False


def choose(layout: Layout, asked: str) -> list[str]:
    """Returns the splits to read for `--split`. Adds a note to `layout` if it chose by itself."""
    declared = in_order({*layout.splits, *layout.missing})
    if asked == "all":
        chosen = declared
    elif asked:
        wanted = map(str.strip, asked.lower().split(","))
        chosen = in_order({SPELLINGS.get(name, name) for name in wanted})
    else:
        chosen = _default(layout, declared)
    for name in chosen:
        if name not in declared:
            has = "no splits" if declared == [UNSPLIT] else f"the splits {', '.join(declared)}"
            raise invalid(f"there is no split {name!r}: the dataset declares {has}")

    # `--split all` goes on without a split that is wholly missing, as a test set often is.
    found = [name for name in chosen if name not in layout.missing]
    for name in chosen:
        if name in layout.missing:
            if asked != "all" or not found or name in layout.splits:
                raise layout.missing[name]
            layout.notes.append(str(layout.missing[name]))
    return found


def _default(layout: Layout, declared: list[str]) -> list[str]:
    training = [name for name in declared if name in TRAINING]
    if not training:
        if declared != [UNSPLIT]:
            layout.notes.append(f"there is no training split, so read {', '.join(declared)}")
        return declared
    chosen = training[0]
    others = ", ".join(name for name in declared if name != chosen)
    if others.endswith(OTHER) and not layout.inner_splits:
        others += f" ({len(layout.splits[OTHER]):,} files)"
    if others:
        layout.notes.append(
            f"read the {chosen} split and not {others}; --split picks others, or all"
        )
    return [chosen]
