"""Turns a source into *shards*: lists of files that can be read anywhere, in any order."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from anchorsmith import formats, v1
from anchorsmith.dataset.find import lookalikes, splits
from anchorsmith.dataset.find.discover import discover
from anchorsmith.dataset.find.images import ImageFinder, image_folders, some_images
from anchorsmith.dataset.find.size_table import SizeTable, read_sizes
from anchorsmith.dataset.part import Overview
from anchorsmith.dataset.resize import needs_image_sizes
from anchorsmith.errors import invalid, printable, some_of
from anchorsmith.formats.base import Hints, Layout
from anchorsmith.formats.splits import OTHER, split_of
from anchorsmith.spec.keywords import spelling
from anchorsmith.spec.tasks import task_of
from anchorsmith.storage import paths
from anchorsmith.storage.archive import Archive
from anchorsmith.storage.locate import Locator
from anchorsmith.storage.tree import Tree

# In per-image files: worth the cost of a task, yet over in a fraction of a second.
SMALLEST_SHARD = 1000
LARGEST_SHARD = 4000
SHARDS_WANTED = 32


@dataclass(frozen=True)
class Shard:
    source: str
    format: str
    hints: Hints
    folder: str
    """The dataset's folder. Problems name their files from here."""
    splits: list[str]
    inner_splits: bool
    """Whether only the images that the files themselves put in the one split are meant."""
    files: list[str]
    images: list[str] | None
    """The image of each per-image file, or "". None leaves the search to the shard's reader."""
    sizes: SizeTable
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
    if isinstance(storage, Archive) and source == storage.path:
        source = _unwrapped(tree, source)
    folder = source if tree.kind(source) == "folder" else paths.parent(source)
    box_layout: Any = spelling("box_layout", spec.box_layout) if spec.box_layout else None
    layout = discover(
        tree, source, spec.format, Hints(columns=dict(spec.columns), box_layout=box_layout)
    )
    format_ = formats.load(layout.format)
    per_image = format_.per_image

    chosen = splits.choose(layout, spec.split)
    reads_all = task_of(spec).reads_every_split or (pinned and set(chosen).difference(pinned))
    groups = _by_splits(layout, list(layout.splits) if reads_all else chosen)
    every_file = list(chain.from_iterable(groups.values()))

    # Where the images' sizes may come from.
    table = {}
    if not format_.always_normalized or needs_image_sizes(True, spec):
        table = _size_table(spec, locator, tree, source, layout)
    finder = None
    sample = []
    if per_image and len(every_file) > 1:
        finder = image_finder(spec, locator, tree, folder, every_file)
    elif spec.images:
        holder, path = locator.locate(spec.images)
        sample = some_images(Tree(holder), path)
    elif source == folder:
        sample = some_images(tree, folder)

    shard_size = len(every_file)
    if storage.cheap_to_open:
        shard_size = _shard_size(shard_size, per_image, is_distant=bool(paths.bucket(source)))
    shards = []
    for own_splits, files in groups.items():
        images = None
        strays = set()
        if finder:
            images = finder.of_label_files(files, layout.listed_images)
            if format_.follows_images and not spec.images:
                strays.update(finder.strays(files, images))
            if set(own_splits).intersection(chosen):
                # A stray stands for no image but its own.
                meant = ["" if place in strays else image for place, image in enumerate(images)]
                lookalikes.refuse_copied_folders(tree, files, meant, folder)
        for start in range(0, len(files), shard_size):
            span = slice(start, start + shard_size)
            sizes = table
            if per_image and table:
                sizes = {
                    stem: table[stem] for stem in map(paths.stem, files[span]) if stem in table
                }
            shard = Shard(
                source=location,
                format=layout.format,
                hints=layout.hints,
                folder=folder,
                splits=list(own_splits),
                inner_splits=layout.inner_splits,
                files=files[span],
                images=images and images[span],
                sizes=sizes,
                strays=[place - start for place in strays.intersection(range(start, span.stop))],
                some_images=sample,
            )
            shards.append(shard)

    absent = []
    for split in chosen:
        if not layout.described:
            lookalikes.note_pooling(tree, layout, split, folder)
        if source == folder and not per_image:
            absent += lookalikes.missing_numbers(layout.splits[split], folder)
    if absent:
        layout.notes.append(f"missing: {some_of(absent)}")
    notes = list(map(printable, layout.notes))
    overview = Overview(
        location,
        layout.format,
        chosen,
        list(layout.splits),
        notes,
        layout.hints.class_names,
        absent,
    )
    return overview, shards


def image_finder(
    spec: v1.Spec, locator: Locator, tree: Tree, folder: str, files: list[str]
) -> ImageFinder:
    """Looks under `--images` if that is given, and else in and around the dataset's folder."""
    if spec.images:
        storage, path = locator.locate(spec.images)
        return ImageFinder(Tree(storage), [path])
    return ImageFinder(tree, image_folders(tree, folder, files))


def _shard_size(files: int, per_image: bool, is_distant: bool) -> int:
    if not per_image:
        return max(files // SHARDS_WANTED // 8, 1)
    count = SHARDS_WANTED
    if is_distant:
        # Large shards keep all of a reader's requests busy, and an even number shares out better.
        count = 2 * (files // (2 * LARGEST_SHARD) + 1)
    return min(max(files // count + 1, SMALLEST_SHARD), LARGEST_SHARD)


def _unwrapped(tree: Tree, archive: str) -> str:
    """An archive of a dataset's folder holds that one folder, and is read as that would be."""
    files = tree.files(archive)
    if not files:
        return archive
    name = paths.relative(files[0], archive).partition("/")[0]
    wrapper = f"{archive}/{name}"
    return wrapper if paths.below(files, wrapper) == files and split_of(name) == OTHER else archive


def _size_table(
    spec: v1.Spec, locator: Locator, tree: Tree, source: str, layout: Layout
) -> SizeTable:
    """Reads the table that the user names, or one at the dataset's top with "size" in its name."""
    if spec.image_sizes:
        storage, path = locator.locate(spec.image_sizes)
        sizes = read_sizes(Tree(storage), path) if storage.kind(path) == "file" else None
        if sizes is None:
            raise invalid(f"{path} is not a CSV table with columns for image, width and height")
        return sizes
    for path in tree.groups(source).get((source, "csv"), ()):
        name = paths.name(path)
        sizes = read_sizes(tree, path) if "size" in name.lower() else None
        if sizes:
            layout.notes.append(f"image sizes that are found nowhere else come from {name}")
            return sizes
    return {}


def _by_splits(layout: Layout, names: list[str]) -> dict[tuple[str, ...], list[str]]:
    """Lists each file once, under all of the named splits that hold it."""
    if len(names) == 1 or layout.inner_splits:
        return {(name,): layout.splits[name] for name in names}
    splits_of_file: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for name in names:
        for path in layout.splits[name]:
            splits_of_file[path] += (name,)
    groups = defaultdict(list)
    for path, own_splits in splits_of_file.items():
        groups[own_splits].append(path)
    return groups
