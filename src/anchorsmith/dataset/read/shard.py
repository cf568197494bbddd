"""Reads one shard."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any

import numpy as np

from anchorsmith import formats, v1
from anchorsmith.arrays import F64, U64, Indices, Mask, any_in_row
from anchorsmith.dataset import choice, digest
from anchorsmith.dataset.find.images import ImageFinder, image_stem
from anchorsmith.dataset.find.plan import Shard, find_images
from anchorsmith.dataset.part import Origins, Part, PartBoxes, Problem
from anchorsmith.dataset.read.box_layout import settle
from anchorsmith.dataset.read.cleaning import Cleaned, clean
from anchorsmith.dataset.resize import needs_image_sizes, to_input_px
from anchorsmith.errors import printable
from anchorsmith.formats.base import Unreadable
from anchorsmith.formats.labels import Labels
from anchorsmith.formats.recognise import LFS_POINTER
from anchorsmith.formats.skips import CLIPPED, UNREADABLE_FILE, Skip
from anchorsmith.formats.splits import split_of
from anchorsmith.storage import paths
from anchorsmith.storage.locate import Locator
from anchorsmith.storage.tree import Tree

BATCH_BYTES = 16 << 20
FINGERPRINTS = 256


def read_shard(shard: Shard, spec: v1.Spec, locator: Locator) -> list[Part]:
    # Readers compute with NaN and infinity freely; cleaning then skips those boxes.
    with np.errstate(all="ignore"), _without_collection():
        return list(_Reader(shard, spec, locator).parts())


@contextmanager
def _without_collection() -> Iterator[None]:
    """Parsing makes millions of objects and no cycles. Searching them would double its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class _Reader:
    def __init__(self, shard: Shard, spec: v1.Spec, locator: Locator) -> None:
        self._shard, self._spec, self._locator = shard, spec, locator
        self._storage, _ = locator.locate(shard.source)
        self._format = formats.load(shard.format)

    def parts(self) -> Iterator[Part]:
        contents = self._storage.read(self._shard.files)
        room = BATCH_BYTES if self._format.per_image else 0
        first = 0
        while batch := _take(contents, room):
            count = len(batch)
            yield from self._parse(first, batch)
            first += count

    def _parse(self, first: int, batch: list[bytes]) -> Iterator[Part]:
        """`first` is the place of the batch in the shard. Halving finds the unreadable files."""
        count = len(batch)
        try:
            if any(data.startswith(LFS_POINTER) for data in batch):
                raise Unreadable("it is a Git LFS pointer; run `git lfs pull`")
            labels = self._format.read(batch, self._shard.hints)
        except Unreadable as error:
            if count > 1:
                yield from self._parse(first, batch[: count // 2])
                yield from self._parse(first + count // 2, batch[count // 2 :])
            else:
                problem = Problem(UNREADABLE_FILE, self._name(first), 0, str(error))
                nothing = digest.digest_of(np.zeros(1, np.uint64))
                yield Part(self._shard.splits, 1, nothing, problems=[problem])
            return
        batch.clear()
        labels.images.files = labels.images.files + first
        yield self._part(labels, first, count)

    def _part(self, labels: Labels, first: int, files: int) -> Part:
        spec, name = self._spec, self._name(first)
        self._locator.limits.check("max_boxes", len(labels.image), "the number of boxes")
        image_sizes = self._image_sizes(labels)
        asked: Any = spec.box_layout and v1.Spec.BoxLayout.Name(spec.box_layout).lower()
        settle(labels, image_sizes, asked, name)
        if self._shard.inner_splits and labels.images.splits:
            is_meant = cache(lambda split: split_of(split) in self._shard.splits)
            wanted = np.fromiter(map(is_meant, labels.images.splits), bool)
            labels, image_sizes = labels.of_images(wanted), image_sizes[wanted]
        box_hashes = digest.hash_boxes(labels)
        image_hashes = digest.hash_images(labels, box_hashes)
        cleaned = clean(labels, image_sizes, box_hashes, spec)
        self._choose(labels, cleaned, image_sizes)
        kept = cleaned.skips == Skip.KEPT
        counts = np.bincount(cleaned.skips)
        skips = [Skip(code) for code in np.flatnonzero(counts).tolist() if code != Skip.KEPT]
        flagged = {skip.reason: cleaned.skips == skip for skip in skips}
        flagged[CLIPPED] = cleaned.clipped & kept
        names = labels.images.names or self._shard.files[first : first + files]
        return Part(
            splits=self._shard.splits,
            files=files,
            digest=digest.digest_of(image_hashes),
            boxes=_boxes(labels, cleaned, image_sizes, kept),
            images=len(image_sizes),
            skipped={skip.reason: int(counts[skip]) for skip in skips},
            clipped=int(flagged[CLIPPED].sum()),
            overhanging=int((cleaned.overhanging & kept).sum()),
            problems=[
                self._problem(reason, labels, box)
                for reason, where in flagged.items()
                for box in np.flatnonzero(where)[: max(self._spec.problems, 1)].tolist()
            ],
            origins=Origins(
                Origins.pack(names, self._shard.folder), labels.lines[kept] if spec.trim else None
            ),
            file=name,
            fingerprints=_fingerprints(labels, image_hashes),
        )

    def _choose(self, labels: Labels, cleaned: Cleaned, image_sizes: F64) -> None:
        spec = self._spec
        cases = choice.by_label(labels, spec, self._shard.hints.class_names)
        if spec.min_size or spec.max_size:
            frames = image_sizes.T.astype(np.float32)
            input_px = to_input_px(cleaned.sizes, labels.normalized, labels.image, frames, spec)
            cases += choice.by_size(input_px, spec)
        for reason, where in cases:
            cleaned.skips[where & (cleaned.skips == Skip.KEPT)] = reason

    def _image_sizes(self, labels: Labels) -> F64:
        """As declared; else from the header, the table or `image_size`. 0 where unknown."""
        sizes = labels.images.sizes.copy()
        unknown = any_in_row(~((sizes > 0) & (sizes < 1e9)))
        sizes[unknown] = 0
        # Pixel labels want a size even where resizing does not, to be clipped.
        if labels.normalized and not needs_image_sizes(True, self._spec):
            return sizes
        unknown &= np.bincount(labels.image, minlength=len(sizes)) > 0
        wanted = np.flatnonzero(unknown)
        if wanted.size:
            found = dict(zip(wanted.tolist(), self._images(labels, wanted), strict=True))
            if found := {image: path for image, path in found.items() if path}:
                storage, _ = self._locator.locate(self._spec.images or self._shard.source)
                sizes[list(found)] = storage.image_sizes(list(found.values()))
            if self._shard.sizes:
                for image in wanted[sizes[wanted, 0] == 0].tolist():
                    sizes[image] = self._shard.sizes.get(self._stem(labels, image), (0, 0))
            sizes[sizes[:, 0] == 0] = self._spec.image_size.width, self._spec.image_size.height
        return sizes

    def _stem(self, labels: Labels, image: int) -> str:
        if self._format.per_image:
            return paths.stem(self._shard.files[labels.images.files[image]])
        return image_stem(labels.images.names[image])

    def _images(self, labels: Labels, wanted: Indices) -> list[str]:
        files = labels.images.files[wanted].tolist()
        if self._shard.images is not None:
            return [self._shard.images[file] for file in files]
        if self._format.per_image:
            return self._finder.of_label_files([self._shard.files[file] for file in files])
        names, path = labels.images.names, self._shard.files[files[0]]
        return [self._finder.named(names[image], path) for image in wanted.tolist()]

    @cached_property
    def _finder(self) -> ImageFinder:
        shard = self._shard
        return find_images(
            self._spec, self._locator, Tree(self._storage), shard.folder, shard.files
        )

    def _problem(self, reason: str, labels: Labels, box: int) -> Problem:
        image = labels.image[box]
        detail = "corners " + " ".join(f"{value:g}" for value in labels.corners[box])
        if np.isnan(labels.corners[box]).all():
            detail = ""
        if labels.images.names and reason != Skip.UNKNOWN_IMAGE.reason:
            detail = f"{detail} in {labels.images.names[image]}".strip()
        file = self._name(labels.images.files[image])
        return Problem(reason, file, int(labels.lines[box]), detail)

    def _name(self, file: int) -> str:
        return printable(paths.relative(self._shard.files[file], self._shard.folder))


def _take(contents: Iterator[bytes], room: int) -> list[bytes]:
    batch = []
    for data in contents:
        batch.append(data)
        if (room := room - len(data)) <= 0:
            break
    return batch


def _boxes(labels: Labels, cleaned: Cleaned, image_sizes: F64, kept: Mask) -> PartBoxes:
    return PartBoxes(
        sizes=cleaned.sizes.compress(kept, axis=1),
        normalized=labels.normalized,
        image=labels.image[kept].astype(np.min_scalar_type(len(image_sizes))),
        image_sizes=image_sizes.T.astype(np.float32, order="C"),
        classes=labels.classes[kept].astype(np.min_scalar_type(len(labels.class_names))),
        class_names=list(labels.class_names),
    )


def _fingerprints(labels: Labels, image_hashes: U64) -> U64:
    """Name and content of the images with the lowest hashes: files that overlap share some."""
    if not labels.images.names:
        return np.zeros(0, np.uint64)
    with_boxes = np.flatnonzero(np.bincount(labels.image))
    sample = with_boxes[np.argsort(image_hashes[with_boxes])[:FINGERPRINTS]]
    names = [image_stem(labels.images.names[image]) for image in sample.tolist()]
    return image_hashes[sample] + digest.hash_texts(names)
