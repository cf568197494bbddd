"""Finds the label files behind the folders and lists of images that a YOLO dataset names.

Such a path is often another machine's. So it is tried as written, and then by ever shorter *tails*
below the dataset's own folder: `/data/set/images` by `set/images`, and then by `images`.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from anchorsmith.formats.base import Hints, Layout
from anchorsmith.formats.recognise import recognise
from anchorsmith.formats.splits import split_of
from anchorsmith.formats.text import listed_paths, without_notes
from anchorsmith.storage import paths
from anchorsmith.storage.tree import Tree


def places(written: str, homes: list[str], folder: str, tails: bool = True) -> Iterator[str]:
    """Yields where a path may be: from each of `homes`, and then by its tails below `folder`."""
    written = written.strip().replace("\\", "/")
    is_absolute = re.match(r"/|\w+:/", written)
    for home in homes:
        yield paths.normal(written if is_absolute else posixpath.join(home, written))
        if home == homes[0] and written.startswith("../"):
            # Roboflow writes ../train/images for train/images.
            yield paths.normal(posixpath.join(folder, written[3:]))
    if tails:
        steps = [step for step in written.split("/") if step not in ("", ".", "..")]
        for first in range(len(steps)):
            yield posixpath.join(folder, *steps[first:])


def label_folders(image_folder: str) -> list[str]:
    """YOLOv5 swaps the last `images` for `labels`. Darknet also looks beside the image."""
    swapped = re.sub(r"(?i)(.*)/(?:images|JPEGImages)(?=/|$)", r"\1/labels", image_folder)
    return list(dict.fromkeys((swapped, image_folder)))


class LabelFinder:
    def __init__(self, tree: Tree, folder: str, homes: list[str], layout: Layout) -> None:
        """Relative paths start from one of `homes`. Notes and listed images go into `layout`."""
        self._tree = tree
        self._folder = folder
        self._homes = homes
        self._layout = layout
        self._labels_by_stem = cache(self._list_labels)

    def of_entry(self, entry: str) -> list[str]:
        """Returns the label files of a descriptor's entry, which is a folder or a list file."""
        folder = self._folder
        split = split_of("/".join(entry.replace("\\", "/").split("/")[-2:]))
        as_written = list(places(entry, self._homes, folder, tails=False))
        for place in places(entry, self._homes, folder):
            is_tail = place not in as_written
            # A tail without the split's name, such as `images`, would take in the other splits.
            if is_tail and split_of(paths.relative(place, folder)) != split:
                continue
            if self._tree.kind(place) == "file":
                return self.of_list(place)
            for candidate in label_folders(place):
                found = recognise(self._tree, self._tree.files(candidate), ["yolo"], Hints())
                if found:
                    if is_tail:
                        used = paths.relative(candidate, folder)
                        note = f"{entry} cannot be reached; {used} stands in for it"
                        self._layout.notes.append(note)
                    return found["yolo"]
        return []

    def of_list(self, list_path: str) -> list[str]:
        """Returns the label files of the images in a list file."""
        by_folder: dict[str, dict[str, str]] = defaultdict(dict)
        for line in listed_paths(self._tree.read(list_path)):
            folder, _, name = line.rpartition("/")
            by_folder[folder][paths.stem(name)] = name
        homes = [paths.parent(list_path), *self._homes]
        images: dict[str, str] = {}
        unlabelled = 0
        for folder, names in by_folder.items():
            found = self._images_by_label(folder, names, homes)
            images |= found
            unlabelled += len(names) - len(found)
        if images and unlabelled:
            name = paths.relative(list_path, self._folder)
            self._layout.notes.append(f"{name} lists {unlabelled:,} images that have no label file")
        self._layout.listed_images |= images
        return sorted(images)

    def _images_by_label(
        self, folder: str, names: dict[str, str], homes: list[str]
    ) -> dict[str, str]:
        """For the images that are listed in one folder. `names` has each one's name by its stem."""
        for place in (*places(folder, homes, self._folder), self._folder):
            for candidate in label_folders(place):
                labels = self._labels_by_stem(candidate)
                stems = labels.keys() & names.keys()
                if stems:
                    return {labels[stem]: f"{place}/{names[stem]}" for stem in stems}
        return {}

    def _list_labels(self, folder: str) -> dict[str, str]:
        files = self._tree.groups(folder).get((folder, "txt"), [])
        return {paths.stem(path): path for path in without_notes(files)}
