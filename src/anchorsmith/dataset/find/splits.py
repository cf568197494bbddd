"""Finds the splits that folders, file names or VOC's ImageSets declare, and picks among them."""

from collections import defaultdict
from contextlib import suppress

from anchorsmith import formats
from anchorsmith.errors import invalid
from anchorsmith.files import to_utf8
from anchorsmith.formats.base import Layout, Unreadable
from anchorsmith.formats.recognise import HEAD_BYTES
from anchorsmith.formats.splits import OTHER, SPELLINGS, UNSPLIT, in_order, split_of
from anchorsmith.storage import paths
from anchorsmith.storage.tree import Tree

TRAINING: tuple[str, ...] = ("train", "trainval", OTHER)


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


def look_inside(tree: Tree, layout: Layout) -> None:
    """Where paths declare no splits, a table's column or CVAT's subsets still may."""
    format_, files = formats.load(layout.format), layout.splits.get(UNSPLIT, [])
    if format_.per_image or not files:
        return
    heads = tree.storage.read(files, HEAD_BYTES)
    if not any(format_.may_declare_splits(to_utf8(head)) for head in heads):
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
