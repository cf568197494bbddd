"""Turns a source into shards that can be read anywhere, in any order."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain

from anchorsmith import formats, v1
from anchorsmith.dataset.find import splits
from anchorsmith.dataset.find.discover import discover
from anchorsmith.dataset.find.images import ImageFinder, image_folders
from anchorsmith.dataset.find.size_table import Sizes, read_sizes
from anchorsmith.dataset.part import Overview
from anchorsmith.dataset.resize import needs_image_sizes
from anchorsmith.errors import invalid, printable
from anchorsmith.formats.base import Hints, Layout
from anchorsmith.spec.tasks import task_of
from anchorsmith.storage import paths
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


def plan(location: str, spec: v1.Spec, locator: Locator) -> tuple[Overview, list[Shard]]:
    storage, source = locator.locate(location)
    tree = Tree(storage)
    folder = source if tree.kind(source) == "folder" else paths.parent(source)
    layout = discover(tree, source, spec.format, Hints(columns=dict(spec.columns)))
    chosen = splits.choose(layout, spec.split)
    groups = _by_membership(
        layout, list(layout.splits) if task_of(spec).reads_every_split else chosen
    )
    every_file = list(chain.from_iterable(groups.values()))

    per_image = formats.load(layout.format).per_image
    needs_sizes = not formats.load(layout.format).always_normalized or needs_image_sizes(True, spec)
    finder, table = None, {}
    if needs_sizes:
        table = _size_table(spec, locator, tree, source, layout)
        if per_image and len(every_file) > 1:
            finder = find_images(spec, locator, tree, folder, every_file)

    size = len(every_file) // SHARDS_WANTED
    size = min(max(size, SMALLEST_SHARD), LARGEST_SHARD) if per_image else max(size // 8, 1)
    size = size if storage.cheap_to_open else len(every_file)
    shards = []
    for members, files in groups.items():
        for some in (files[start : start + size] for start in range(0, len(files), size)):
            stems = map(paths.stem, some) if per_image and table else table
            shards.append(
                Shard(
                    source=location,
                    format=layout.format,
                    hints=layout.hints,
                    folder=folder,
                    splits=list(members),
                    inner_splits=layout.inner_splits,
                    files=some,
                    images=finder.of_label_files(some) if finder else None,
                    sizes={stem: table[stem] for stem in stems if stem in table},
                )
            )
    notes = list(map(printable, layout.notes))
    return Overview(location, layout.format, chosen, notes, layout.hints.class_names), shards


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
