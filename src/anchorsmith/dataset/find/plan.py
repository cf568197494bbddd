"""Turns a source into shards that can be read anywhere, in any order."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from anchorsmith import formats, v1
from anchorsmith.dataset.find import splits
from anchorsmith.dataset.find.discover import discover
from anchorsmith.dataset.find.images import ImageFinder, image_folders, some_images
from anchorsmith.dataset.find.lookalikes import missing_shards, note_pooling, refuse_copies
from anchorsmith.dataset.find.size_table import Sizes, read_sizes
from anchorsmith.dataset.part import Overview
from anchorsmith.dataset.resize import needs_image_sizes
from anchorsmith.errors import invalid, printable
from anchorsmith.formats.base import Hints, Layout
from anchorsmith.formats.splits import OTHER, split_of
from anchorsmith.spec.keywords import spelling
from anchorsmith.spec.tasks import task_of
from anchorsmith.storage import paths
from anchorsmith.storage.archive import Archive
from anchorsmith.storage.locate import Locator
from anchorsmith.storage.tree import Tree

SMALLEST_SHARD, LARGEST_SHARD = 1000, 4000
"""In per-image files: worth the cost of a task, yet over in a fraction of a second."""
SHARDS_WANTED = 32


@dataclass(frozen=True)
class Shard:
    source: str
    format: str
    hints: Hints
    folder: str
    """The dataset's folder: problems name their files from here."""
    splits: list[str]
    inner_splits: bool
    """Whether only the images that the files themselves put in the one split are meant."""
    files: list[str]
    images: list[str] | None
    """The image of each per-image file, or "". None leaves the search to the shard's reader."""
    sizes: Sizes
    strays: list[int]
    """The places of the files whose images are not in their own folder of images."""
    some_images: list[str]
    """For files of many images: a few to hold the declared sizes against."""


def plan(
    location: str, spec: v1.Spec, locator: Locator, pinned: Sequence[str] = ()
) -> tuple[Overview, list[Shard]]:
    """`pinned` names a version's splits. To add one, all are read, to show that it belongs."""
    storage, source = locator.locate(location)
    tree = Tree(storage)
    source = (
        _inside_wrapper(tree, source)
        if isinstance(storage, Archive) and source == storage.path
        else source
    )
    folder = source if tree.kind(source) == "folder" else paths.parent(source)
    box_layout: Any = spelling("box_layout", spec.box_layout) if spec.box_layout else None
    layout = discover(
        tree, source, spec.format, Hints(columns=dict(spec.columns), box_layout=box_layout)
    )
    chosen = splits.choose(layout, spec.split)
    reads_all = task_of(spec).reads_every_split or (pinned and {*chosen} - {*pinned})
    groups = _by_membership(layout, list(layout.splits) if reads_all else chosen)
    every_file = list(chain.from_iterable(groups.values()))

    format_ = formats.load(layout.format)
    per_image, finder, table, some = format_.per_image, None, {}, []
    if not format_.always_normalized or needs_image_sizes(True, spec):
        table = _size_table(spec, locator, tree, source, layout)
    if per_image and len(every_file) > 1:
        finder = find_images(spec, locator, tree, folder, every_file)
    elif spec.images:
        holder, path = locator.locate(spec.images)
        some = some_images(Tree(holder), path)
    elif source == folder:
        some = some_images(tree, folder)
    layout.notes += note_pooling(tree, layout, chosen, folder)

    size = _shard_size(len(every_file), per_image, is_distant=bool(paths.bucket(source)))
    size = size if storage.cheap_to_open else len(every_file)
    shards = []
    for members, files in groups.items():
        images = finder.of_label_files(files, layout.listed_images) if finder else None
        is_stray = np.zeros(len(files), bool)
        if finder and images and format_.follows_images and not spec.images:
            is_stray[finder.strays(files, images)] = True
        if images and set(members) & set(chosen):
            refuse_copies(tree, files, images, is_stray, folder)
        for span in (slice(start, start + size) for start in range(0, len(files), size)):
            own = table
            if per_image and table:
                own = {stem: table[stem] for stem in map(paths.stem, files[span]) if stem in table}
            shards.append(
                Shard(
                    source=location,
                    format=layout.format,
                    hints=layout.hints,
                    folder=folder,
                    splits=list(members),
                    inner_splits=layout.inner_splits,
                    files=files[span],
                    images=images and images[span],
                    sizes=own,
                    strays=np.flatnonzero(is_stray[span]).tolist(),
                    some_images=some,
                )
            )
    notes = list(map(printable, layout.notes))
    class_ids, absent = layout.hints.class_names, []
    if source == folder and not per_image:
        absent = missing_shards([path for name in chosen for path in layout.splits[name]], folder)
    return Overview(location, layout.format, chosen, notes, class_ids, absent), shards


def _shard_size(files: int, per_image: bool, is_distant: bool) -> int:
    if not per_image:
        return max(files // SHARDS_WANTED // 8, 1)
    # Large shards keep all of a reader's requests busy, and an even number shares out better.
    count = 2 * (files // (2 * LARGEST_SHARD) + 1) if is_distant else SHARDS_WANTED
    return min(max(files // count + 1, SMALLEST_SHARD), LARGEST_SHARD)


def _inside_wrapper(tree: Tree, archive: str) -> str:
    """An archive of a dataset's folder holds that one folder, and is read as that would be."""
    files = tree.files(archive)
    name, slash, _ = paths.relative(files[0], archive).partition("/") if files else ("", "", "")
    is_alone = slash and files[-1].startswith(f"{archive}/{name}/")
    return f"{archive}/{name}" if is_alone and split_of(name) == OTHER else archive


def _size_table(spec: v1.Spec, locator: Locator, tree: Tree, source: str, layout: Layout) -> Sizes:
    """The one that the user names, or one at the top of the dataset with "size" in its name."""
    if spec.image_sizes:
        storage, path = locator.locate(spec.image_sizes)
        if (
            storage.kind(path) != "file"
            or (sizes := read_sizes(Tree(storage).read(path), path)) is None
        ):
            raise invalid(f"{path} is not a CSV table with columns for image, width and height")
        return sizes
    for path in tree.grouped(tree.files(source)).get((source, "csv"), ()):
        if "size" in paths.name(path).lower() and (sizes := read_sizes(tree.read(path), path)):
            layout.notes.append(
                f"image sizes that are found nowhere else come from {paths.name(path)}"
            )
            return sizes
    return {}


def find_images(
    spec: v1.Spec, locator: Locator, tree: Tree, folder: str, files: list[str]
) -> ImageFinder:
    if spec.images:
        storage, path = locator.locate(spec.images)
        return ImageFinder(Tree(storage), [path])
    return ImageFinder(tree, image_folders(tree, folder, files))


def _by_membership(layout: Layout, names: list[str]) -> dict[tuple[str, ...], list[str]]:
    """Each file once, under all of the named splits that hold it."""
    if len(names) == 1 or layout.inner_splits:
        return {(name,): layout.splits[name] for name in names}
    memberships: dict[str, tuple[str, ...]] = {}
    for name in names:
        for path in layout.splits[name]:
            memberships[path] = (*memberships.get(path, ()), name)
    groups = defaultdict(list)
    for path, members in memberships.items():
        groups[members].append(path)
    return groups
