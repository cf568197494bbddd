"""Finds the label files behind the image paths that a YOLO dataset lists.

Such paths are often another machine's, so each is tried as written, then by ever shorter tails
below the dataset's own folder.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from anchorsmith.formats.text import listed_paths
from anchorsmith.formats.yolo.reader import select
from anchorsmith.storage import paths
from anchorsmith.storage.tree import Tree


def places(written: str, homes: list[str], folder: str, tails: bool = True) -> Iterator[str]:
    """Where a path may be: from each of `homes`, then by its tails below `folder`."""
    written = written.strip().replace("\\", "/")
    is_absolute = re.match(r"/|\w+:/", written)
    for home in homes:
        yield paths.normal(written if is_absolute else posixpath.join(home, written))
        if home == homes[0] and written.startswith("../"):
            # Roboflow writes ../train/images for train/images.
            yield paths.normal(posixpath.join(folder, written[3:]))
    steps = [step for step in written.split("/") if step not in ("", ".", "..")]
    for first in range(len(steps) if tails else 0):
        yield posixpath.join(folder, *steps[first:])


def label_folders(image_folder: str) -> list[str]:
    """YOLOv5 swaps the last `images` for `labels`; Darknet also looks beside the image."""
    swapped = re.sub(r"(.*)/(?:images|JPEGImages)(?=/|$)", r"\1/labels", image_folder, flags=re.I)
    return list(dict.fromkeys((swapped, image_folder)))


class Listed:
    def __init__(self, tree: Tree, folder: str) -> None:
        self._tree = tree
        self._folder = folder
        self._labels_in = cache(self._find_labels_in)
        self.notes: list[str] = []
        self.images: dict[str, str] = {}

    def labels_of_list(self, list_path: str, homes: list[str]) -> list[str]:
        """The label files of the images in a list file."""
        stems: dict[str, dict[str, str]] = defaultdict(dict)
        for line in listed_paths(self._tree.read(list_path)):
            folder, _, name = line.rpartition("/")
            stems[folder][paths.stem(name)] = name
        homes = [paths.parent(list_path), *homes]
        labels = [
            label
            for written, wanted in stems.items()
            for label in self._labels_of_images(written, wanted, homes)
        ]
        if labels and (unlabelled := sum(map(len, stems.values())) - len(labels)):
            name = paths.relative(list_path, self._folder)
            self.notes.append(f"{name} lists {unlabelled:,} images that have no label file")
        return sorted(set(labels))

    def _labels_of_images(self, written: str, stems: dict[str, str], homes: list[str]) -> list[str]:
        """`stems` has the name of each image."""
        for place in (*places(written, homes, self._folder), self._folder):
            for candidate in label_folders(place):
                known = self._labels_in(candidate)
                if images := {
                    known[s]: f"{place}/{name}" for s, name in stems.items() if s in known
                }:
                    self.images |= images
                    return list(images)
        return []

    def _find_labels_in(self, folder: str) -> dict[str, str]:
        depth = len(paths.inside(folder))
        files = [
            path
            for path in self._tree.files(folder)
            if path[-4:].lower() == ".txt" and "/" not in path[depth:]
        ]
        return {path[depth:-4]: path for path in select(files)}
