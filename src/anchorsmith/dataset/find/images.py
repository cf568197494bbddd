"""Finds the image that an annotation is about, for its size."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import repeat

from anchorsmith.formats.splits import OTHER, split_of
from anchorsmith.storage import paths
from anchorsmith.storage.image_header import IMAGE_SUFFIXES
from anchorsmith.storage.tree import Tree

LABEL_FOLDER = re.compile(r"(.*)/(?:labels?|label_2|labeltxt|anns?|annotations?|xmls?)(/.*|)", re.I)
LIKE_LABELS = re.compile(r"(.*)/[^/]*(?:label|annot)[^/]*(/.*|)", re.I)
IMAGE_FOLDERS = ("images", "JPEGImages", "image_2", "Images", "image", "img", "imgs")
IMAGES_TRIED, MOST_SPLITS = 24, 8


def image_stem(written: str) -> str:
    """An image's name without its folders, and without its suffix if it has one."""
    name = paths.name(written.replace("\\", "/"))
    return paths.stem(name) if paths.suffix(name) in IMAGE_SUFFIXES else name


def twins(label_folder: str) -> Iterator[str]:
    """Where a folder of labels conventionally has its images, the likeliest first."""
    if found := LABEL_FOLDER.fullmatch(label_folder) or LIKE_LABELS.fullmatch(label_folder):
        for name in IMAGE_FOLDERS:
            yield f"{found[1]}/{name}{found[2]}"
    yield label_folder


class ImageFinder:
    """Matches by name among the images below some folders."""

    def __init__(self, tree: Tree, folders: Iterable[str]) -> None:
        self._in_folder: dict[str, dict[str, str]] = defaultdict(dict)
        self._shadowed: set[str] = set()
        """Images that share their folder and stem with another, which is found in their place."""
        for folder in folders:
            groups = tree.grouped(tree.files(folder)).items()
            # Of a JPEG and a PNG with one name, the PNG is a mask; the later one wins.
            for (home, suffix), members in sorted(groups, key=lambda g: g[0][1].startswith("j")):
                if suffix in IMAGE_SUFFIXES:
                    known, stem = self._in_folder[home], slice(len(home) + 1, -len(suffix) - 1)
                    new = {path[stem]: path for path in members}
                    self._shadowed.update(known[each] for each in known.keys() & new.keys())
                    known.update(new)
        self._near = cache(self._find_near)
        self._likeliest = cache(lambda folder: next(iter(self._near(folder)), {}))
        self._by_stem, self._by_tail = cache(self._index_by_stem), cache(self._index_by_tail)

    def of_label_files(self, files: list[str], listed: Mapping[str, str] = {}) -> list[str]:
        """The image that each per-image file is named after; empty where there is none."""
        if not self._in_folder:
            return [""] * len(files)
        found = []
        for path in files:
            slash = path.rfind("/")
            stem = path[slash + 1 : path.rfind(".")]
            found.append(self._likeliest(path[:slash]).get(stem) or self.named(stem, path))
        if self._shadowed and listed:
            return [
                self._as_written(image, listed.get(f, ""))
                for f, image in zip(files, found, strict=True)
            ]
        return found

    def strays(self, files: list[str], images: list[str]) -> list[int]:
        """The places of the label files whose own folder of images is there, and lacks theirs."""
        own = (
            {folder: self._own_folder(folder) for folder in {*map(paths.parent, files)}}
            if self._in_folder
            else {}
        )
        if len(own) < 2 and all(map(str.startswith, images, repeat(next(iter(own.values()), "")))):
            return []
        pairs = enumerate(zip(files, images, strict=True))
        return [place for place, (f, image) in pairs if not image.startswith(own[paths.parent(f)])]

    def named(self, written: str, file: str) -> str:
        """The image that `file` calls `written`; empty if there is none, or no telling which."""
        written = written.replace("\\", "/").lstrip("./")
        return self._as_written(self._with_stem(image_stem(written), written, file), written)

    def _with_stem(self, stem: str, written: str, file: str) -> str:
        # MOT numbers a frame 7, and its file 000007.
        candidates = self._by_stem().get(stem) or self._by_stem().get(stem.zfill(6), [])
        steps = written.split("/")[:-1] if len(candidates) > 1 else []
        for first in range(len(steps)):
            homes = self._by_tail().get(tail := "/" + "/".join(steps[first:]), [])
            # Going through the shorter of the two lists keeps a large dataset from being quadratic.
            homes = homes if len(homes) < len(candidates) else [*map(paths.parent, candidates)]
            if within := [
                self._in_folder[h][stem]
                for h in homes
                if h.endswith(tail) and stem in self._in_folder[h]
            ]:
                candidates = sorted(within)
                break
        if len(candidates) < 2:
            return "".join(candidates)
        for images in self._near(folder := paths.parent(file)):
            if stem in images and (not steps or images[stem] in candidates):
                return images[stem]
        while folder != "/" and not (nearest := paths.below(candidates, folder)):
            folder = paths.parent(folder)
        if folder != "/" and len(nearest) == 1:
            return nearest[0]
        split = split_of(file)
        found = [
            c
            for c in candidates[:MOST_SPLITS]
            if split != OTHER and split_of(paths.parent(c)) == split
        ]
        return found[0] if len(found) == 1 and len(candidates) <= MOST_SPLITS else ""

    def _as_written(self, image: str, written: str) -> str:
        """Of two images that differ only in their suffix, the one that is named."""
        exact = f"{paths.parent(image)}/{paths.name(written)}" if self._shadowed else ""
        return exact if exact in self._shadowed else image

    def _own_folder(self, label_folder: str) -> str:
        twin = next((twin for twin in twins(label_folder) if twin in self._in_folder), None)
        return paths.inside(twin) if twin else ""

    def _find_near(self, label_folder: str) -> list[dict[str, str]]:
        return [self._in_folder[twin] for twin in twins(label_folder) if twin in self._in_folder]

    def _index_by_stem(self) -> dict[str, list[str]]:
        by_stem = defaultdict(list)
        for images in self._in_folder.values():
            for stem, path in images.items():
                by_stem[stem].append(path)
        return {stem: sorted(images) for stem, images in by_stem.items()}

    def _index_by_tail(self) -> dict[str, list[str]]:
        by_tail = defaultdict(list)
        for home in self._in_folder:
            for slash in re.finditer("/", home):
                by_tail[home[slash.start() :]].append(home)
        return by_tail


def some_images(tree: Tree, folder: str) -> list[str]:
    """A few of the images below `folder`, each the only one of its name."""
    groups = tree.grouped(tree.files(folder)).items()
    images = [
        path for (_, suffix), members in groups if suffix in IMAGE_SUFFIXES for path in members
    ]
    some = images[:: len(images) // IMAGES_TRIED + 1]
    ends = tuple("/" + paths.name(path) for path in some)
    counts = Counter(paths.name(path) for path in images if path.endswith(ends))
    return [path for path in some if counts[paths.name(path)] == 1]


def image_folders(tree: Tree, folder: str, files: list[str]) -> list[str]:
    """The dataset's folder, and the twins of any label folders whose images lie outside it."""
    label_folders = sorted({home for home, _ in tree.grouped(sorted(files))})
    inside = paths.inside(folder)
    outside = (t for f in label_folders for t in twins(f) if not (t + "/").startswith(inside))
    return [folder, *(twin for twin in outside if tree.kind(twin) == "folder")]
