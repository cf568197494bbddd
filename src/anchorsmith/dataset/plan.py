"""Turns a source into shards that can be read anywhere, in any order."""

from collections import defaultdict
from dataclasses import dataclass

from anchorsmith import formats, paths, v1
from anchorsmith.dataset import splits
from anchorsmith.dataset.discover import discover
from anchorsmith.dataset.images import ImageFinder, image_folders
from anchorsmith.dataset.layout import UNSPLIT, Layout
from anchorsmith.dataset.tree import Tree
from anchorsmith.errors import printable
from anchorsmith.formats.base import Hints
from anchorsmith.storage.locate import Locator

SMALLEST_SHARD, LARGEST_SHARD = 500, 4000
"""In per-image files: worth the cost of a task, yet over in a fraction of a second."""
SHARDS_WANTED = 32


@dataclass(frozen=True)
class Shard:
    format: str
    hints: Hints
    folder: str
    """The dataset's folder: problems name their files from here."""
    splits: list[str]
    files: list[str]
    images: list[str] | None
    """The image of each per-image file, or "". None leaves the search to the shard's reader."""


@dataclass(frozen=True)
class Overview:
    """What planning found out, for the result."""

    source: str
    format: str
    splits: list[str]
    notes: list[str]


def plan(spec: v1.Spec, locator: Locator) -> tuple[Overview, list[Shard]]:
    storage, source = locator.locate(spec.source)
    tree = Tree(storage)
    folder = source if tree.kind(source) == "folder" else paths.parent(source)
    layout = discover(tree, source, spec.format, Hints())
    chosen = splits.choose(layout, spec.split)
    groups = _by_membership(layout, chosen)
    every_file = [path for files in groups.values() for path in files]

    per_image = formats.load(layout.format).per_image
    wants_images = per_image and len(every_file) > 1
    if layout.format == "yolo" and spec.resize == v1.Spec.STRETCH:
        wants_images = False
    finder = find_images(spec, locator, tree, folder, every_file) if wants_images else None

    size = len(every_file) // SHARDS_WANTED
    size = min(max(size, SMALLEST_SHARD), LARGEST_SHARD) if per_image else max(size // 8, 1)
    shards = []
    for members, files in groups.items():
        for start in range(0, len(files), size):
            some = files[start : start + size]
            images = [finder.of_label_file(path) for path in some] if finder else None
            shards.append(Shard(layout.format, layout.hints, folder, list(members), some, images))
    named = [name for name in chosen if name != UNSPLIT]
    return Overview(spec.source, layout.format, named, list(map(printable, layout.notes))), shards


def find_images(
    spec: v1.Spec, locator: Locator, tree: Tree, folder: str, files: list[str]
) -> ImageFinder:
    if spec.images:
        storage, path = locator.locate(spec.images)
        return ImageFinder(Tree(storage), [path])
    return ImageFinder(tree, image_folders(tree, folder, files))


def _by_membership(layout: Layout, names: list[str]) -> dict[tuple[str, ...], list[str]]:
    """Each file once, under all of the named splits that hold it."""
    if len(names) == 1:
        return {(names[0],): layout.splits[names[0]]}
    memberships: dict[str, tuple[str, ...]] = {}
    for name in names:
        for path in layout.splits[name]:
            memberships[path] = (*memberships.get(path, ()), name)
    groups = defaultdict(list)
    for path, members in memberships.items():
        groups[members].append(path)
    return groups
