"""Finds the image that an annotation is about, for its size."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from anchorsmith.formats.splits import OTHER, split_of
from anchorsmith.storage import paths
from anchorsmith.storage.image_header import IMAGE_SUFFIXES
from anchorsmith.storage.tree import Tree

LABEL_FOLDER = re.compile(r"(.*)/(?:labels?|label_2|labeltxt|anns?|annotations?|xmls?)(/.*|)", re.I)
IMAGE_FOLDERS = ("images", "JPEGImages", "image_2", "Images", "image", "img", "imgs")


def image_stem(written: str) -> str:
    """An image's name without its folders, and without its suffix if it has one."""
    name = paths.name(written.replace("\\", "/"))
    return paths.stem(name) if paths.suffix(name) in IMAGE_SUFFIXES else name


def twins(label_folder: str) -> Iterator[str]:
    """Where a folder of labels conventionally has its images, the likeliest first."""
    if found := LABEL_FOLDER.fullmatch(label_folder):
        for name in IMAGE_FOLDERS:
            yield f"{found[1]}/{name}{found[2]}"
    yield label_folder


class ImageFinder:
    """Matches by name among the images below some folders."""

    def __init__(self, tree: Tree, folders: Iterable[str]) -> None:
        self._in_folder: dict[str, dict[str, str]] = defaultdict(dict)
        for folder in folders:
            groups = tree.grouped(tree.files(folder)).items()
            # Of a JPEG and a PNG with one name, the PNG is a mask; the later one wins.
            for (home, suffix), members in sorted(groups, key=lambda g: g[0][1].startswith("j")):
                if suffix in IMAGE_SUFFIXES:
                    stem = slice(len(home) + 1, -len(suffix) - 1)
                    self._in_folder[home].update({path[stem]: path for path in members})
        self._near = cache(self._find_near)
        self._likeliest = cache(lambda folder: next(iter(self._near(folder)), {}))
        self._by_stem = cache(self._index_by_stem)

    def of_label_files(self, files: list[str]) -> list[str]:
        """The image that each per-image file is named after; empty where there is none."""
        if not self._in_folder:
            return [""] * len(files)
        found = []
        for path in files:
            slash = path.rfind("/")
            stem = path[slash + 1 : path.rfind(".")]
            found.append(self._likeliest(path[:slash]).get(stem) or self.named(stem, path))
        return found

    def named(self, written: str, file: str) -> str:
        """The image that `file` calls `written`; empty if there is none, or no telling which."""
        stem = image_stem(written)
        candidates = self._by_stem().get(stem, [])
        if "/" in (written := written.replace("\\", "/").lstrip("./")):
            tail = "/" + paths.parent(written)
            candidates = [c for c in candidates if paths.parent(c).endswith(tail)] or candidates
        if len(candidates) == 1:
            return candidates[0]
        for images in self._near(paths.parent(file)):
            if images.get(stem) in candidates:
                return images[stem]
        if candidates and (split := split_of(file)) != OTHER:
            candidates = [c for c in candidates if split_of(paths.parent(c)) == split]
        return candidates[0] if len(candidates) == 1 else ""

    def _find_near(self, label_folder: str) -> list[dict[str, str]]:
        return [self._in_folder[twin] for twin in twins(label_folder) if twin in self._in_folder]

    def _index_by_stem(self) -> dict[str, list[str]]:
        by_stem = defaultdict(list)
        for images in self._in_folder.values():
            for stem, path in images.items():
                by_stem[stem].append(path)
        return by_stem


def image_folders(tree: Tree, folder: str, files: list[str]) -> list[str]:
    """The dataset's folder, and the twins of any label folders whose images lie outside it."""
    label_folders = sorted({home for home, _ in tree.grouped(sorted(files))})
    inside = paths.inside(folder)
    outside = (t for f in label_folders for t in twins(f) if not (t + "/").startswith(inside))
    return [folder, *(twin for twin in outside if tree.kind(twin) == "folder")]
