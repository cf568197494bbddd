"""Finds the image that an annotation is about, for its size.

An image is found by its *stem*, which is its name without folder or suffix. A folder of labels
has *twins*: the folders where its images lie by convention, such as `images` for `labels`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cache

from anchorsmith.formats.splits import OTHER, split_of
from anchorsmith.storage import paths
from anchorsmith.storage.image_header import IMAGE_SUFFIXES, is_image
from anchorsmith.storage.tree import Tree

LABEL_FOLDER = re.compile(r"(?i)(.*)/(?:labels?|label_2|labeltxt|anns?|annotations?|xmls?)(/.*|)")
LIKE_LABELS = re.compile(r"(?i)(.*)/[^/]*(?:label|annot)[^/]*(/.*|)")
IMAGE_FOLDERS = ("images", "JPEGImages", "image_2", "Images", "image", "img", "imgs")
IMAGES_SAMPLED = 24
MOST_SPLITS = 8


def image_stem(written: str) -> str:
    name = paths.name(written.replace("\\", "/"))
    return paths.stem(name) if is_image(name) else name


def twins(label_folder: str) -> Iterator[str]:
    """Yields the likeliest first, and the folder itself last."""
    found = LABEL_FOLDER.fullmatch(label_folder) or LIKE_LABELS.fullmatch(label_folder)
    if found:
        above, below = found.groups()
        for name in IMAGE_FOLDERS:
            yield f"{above}/{name}{below}"
    yield label_folder


class ImageFinder:
    """Its methods give "" for an image that is not there, or that several could be."""

    def __init__(self, tree: Tree, folders: list[str]) -> None:
        self._in_folder: dict[str, dict[str, str]] = defaultdict(dict)
        """Each folder's images by their stem."""
        self._shadowed: set[str] = set()
        """Images that share their folder and stem with another, which is found in their place."""
        self._by_tail = cache(self._index)
        self._present_twins = cache(self._find_twins)
        for folder in folders:
            groups = tree.groups(folder)
            # Of a JPEG and a PNG with one name, the PNG is a mask. So JPEGs come last, and win.
            for home, suffix in sorted(groups, key=lambda group: group[1].startswith("j")):
                if suffix in IMAGE_SUFFIXES:
                    stem = slice(len(home) + 1, -len(suffix) - 1)
                    new = {path[stem]: path for path in groups[home, suffix]}
                    known = self._in_folder[home]
                    self._shadowed.update(known[each] for each in known.keys() & new.keys())
                    known.update(new)

    def of_label_files(self, files: list[str], listed: Mapping[str, str] = {}) -> list[str]:
        """Returns the image that each per-image file is named after, or that `listed` gives it."""
        if not self._in_folder:
            return [""] * len(files)
        likeliest = cache(lambda folder: self._in_folder.get(self._own_folder(folder), {}))
        found = []
        for path in files:
            slash = path.rfind("/")
            stem = path[slash + 1 : path.rfind(".")]
            image = likeliest(path[:slash]).get(stem) or self.named(stem, path)
            if self._shadowed:
                image = self._as_written(image, listed.get(path, ""))
            found.append(image)
        return found

    def strays(self, files: list[str], images: list[str]) -> list[int]:
        """Returns the places of the label files whose own folder of images lacks their image."""
        if not self._in_folder:
            return []

        @cache
        def own_folder(label_folder: str) -> str:
            twin = self._own_folder(label_folder)
            return twin and paths.inside(twin)

        return [
            place
            for place, file in enumerate(files)
            if not images[place].startswith(own_folder(file[: file.rfind("/")]))
        ]

    def named(self, written: str, file: str) -> str:
        """Returns the image that `file` calls `written`."""
        written = written.replace("\\", "/").lstrip("./")
        stem = image_stem(written)
        # MOT numbers a frame 7, and its file 000007.
        tail = stem if stem in self._by_tail(0) else stem.zfill(6)
        candidates = self._by_tail(0).get(tail, [])
        # Among images of one stem, each written folder that fits narrows the choice.
        for depth, step in enumerate(reversed(written.split("/")[:-1]), 1):
            tail = f"{step}/{tail}"
            if len(candidates) > 1:
                candidates = self._by_tail(depth).get(tail, candidates)
        if len(candidates) > 1:
            candidates = self._nearest(candidates, stem, file)
        return self._as_written(candidates[0], written) if len(candidates) == 1 else ""

    def _nearest(self, candidates: list[str], stem: str, file: str) -> list[str]:
        """Narrows images of one stem to a twin's, or else those beside `file` or in its split."""
        folder = paths.parent(file)
        for twin in self._present_twins(folder):
            if paths.below(candidates, twin) and stem in self._in_folder[twin]:
                return [self._in_folder[twin][stem]]
        while folder != "/" and not paths.below(candidates, folder):
            folder = paths.parent(folder)
        nearest = paths.below(candidates, folder)
        split = split_of(file)
        if len(nearest) == 1 or split == OTHER or len(candidates) > MOST_SPLITS:
            return nearest
        return [image for image in candidates if split_of(paths.parent(image)) == split]

    def _as_written(self, image: str, written: str) -> str:
        """Of two images that differ only in their suffix, returns the one that is named."""
        exact = self._shadowed and f"{paths.parent(image)}/{paths.name(written)}"
        return exact if exact and exact in self._shadowed else image

    def _own_folder(self, label_folder: str) -> str:
        """The likeliest twin that is there, or ""."""
        return next(iter(self._present_twins(label_folder)), "")

    def _find_twins(self, label_folder: str) -> list[str]:
        return [twin for twin in twins(label_folder) if twin in self._in_folder]

    def _index(self, depth: int) -> dict[str, list[str]]:
        """The sorted images by the last `depth` steps of their folder and their stem: `a/b/7`."""
        index = defaultdict(list)
        for home in sorted(self._in_folder, key=paths.inside):
            steps = home.split("/")
            tail = "".join(step + "/" for step in steps[max(len(steps) - depth, 0) :])
            for stem, path in self._in_folder[home].items():
                index[tail + stem].append(path)
        return index


def some_images(tree: Tree, folder: str) -> list[str]:
    """A few of the images below `folder`, each the only one of its name."""
    groups = tree.groups(folder).items()
    images = [
        path for (_, suffix), members in groups if suffix in IMAGE_SUFFIXES for path in members
    ]
    some = paths.spread(images, IMAGES_SAMPLED)
    endings = tuple("/" + paths.name(path) for path in some)
    counts = Counter(paths.name(path) for path in images if path.endswith(endings))
    return [path for path in some if counts[paths.name(path)] == 1]


def image_folders(tree: Tree, folder: str, files: list[str]) -> list[str]:
    """The dataset's folder, and those twins of its label folders that lie outside it."""
    label_folders = sorted({home for home, _ in tree.grouped(sorted(files))})
    outside = (
        twin for home in label_folders for twin in twins(home) if not paths.is_within(twin, folder)
    )
    return [folder, *(twin for twin in outside if tree.kind(twin) == "folder")]
