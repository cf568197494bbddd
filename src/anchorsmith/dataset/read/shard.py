"""Reads one shard."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from anchorsmith import formats, v1
from anchorsmith.arrays import F64, U64, Mask
from anchorsmith.dataset import choice, digest
from anchorsmith.dataset.find.images import image_stem
from anchorsmith.dataset.find.plan import Shard
from anchorsmith.dataset.part import Origins, Part, PartBoxes, Problem
from anchorsmith.dataset.read.box_layout import settle
from anchorsmith.dataset.read.cleaning import Cleaned, clean
from anchorsmith.dataset.read.image_sizes import ImageSizes
from anchorsmith.dataset.read.quotes import Quotes
from anchorsmith.dataset.resize import to_input_px
from anchorsmith.errors import InputError, Reason, printable
from anchorsmith.formats.base import Unreadable
from anchorsmith.formats.labels import BoxLayout, Labels, to_corners
from anchorsmith.formats.skips import CLIPPED, UNREADABLE_FILE, Skip
from anchorsmith.formats.splits import split_of
from anchorsmith.formats.text import NOT_UTF8
from anchorsmith.storage import paths
from anchorsmith.storage.base import refuse_pointer
from anchorsmith.storage.locate import Locator

BATCH_BYTES = 4 << 20
RECYCLED_BYTES = 31 << 20
FINGERPRINTS = 256


def read_shard(shard: Shard, spec: v1.Spec, locator: Locator) -> list[Part]:
    # Once glibc has freed a block this large, it reuses smaller ones and does not map them anew.
    # That spares most page faults, which took a quarter of the time.
    np.empty(RECYCLED_BYTES, np.uint8)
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
        self._shard, self._spec, self._limits = shard, spec, locator.limits
        self._storage, _ = locator.locate(shard.source)
        self._format, self._image_sizes = (
            formats.load(shard.format),
            ImageSizes(shard, spec, locator),
        )

    def parts(self) -> Iterator[Part]:
        files, first = self._shard.files, 0
        if self._format.streams:
            for place, path in enumerate(files):
                with self._format.opened(self._storage, path) as (file, size):
                    yield from self._parse(place, file, [size])
            return
        contents = self._storage.read(files)
        while batch := _take(contents, BATCH_BYTES if self._format.per_image else 0):
            for place in range(len(batch)):
                refuse_pointer(batch[place], files[first + place])
            sizes = list(map(len, batch))
            yield from self._parse(first, batch, sizes)
            first += len(sizes)

    def _parse(self, first: int, batch: Any, sizes: list[int]) -> Iterator[Part]:
        """`first` is the place of the batch in the shard. Halving finds the unreadable files."""
        try:
            labels = self._format.read(batch, self._shard.hints)
        except Unreadable as error:
            if half := len(sizes) // 2:
                yield from self._parse(first, batch[:half], sizes[:half])
                yield from self._parse(first + half, batch[half:], sizes[half:])
            else:
                problem = Problem(UNREADABLE_FILE, self._name(first), 0, str(error))
                nothing = digest.digest_of(np.zeros(1, np.uint64))
                yield Part(
                    self._shard.splits, 1, nothing, problems=[problem], stored_bytes=sizes[0]
                )
            return
        if not (self._format.streams or labels.texts):
            batch.clear()
        labels.images.files = labels.images.files + first
        self._limits.check("max_boxes", len(labels.image), "the number of boxes")
        self._refuse_garbled_classes(labels)
        image_sizes = self._image_sizes.of(labels)
        asked = None if self._format.applies_box_layout else self._shard.hints.box_layout
        layout = settle(labels, image_sizes, asked, self._name(first), not self._format.per_image)
        whole: dict[str, Any] = {
            "files": len(sizes),
            "stored_bytes": sum(sizes),
            "notes": list(map(printable, labels.notes)),
            "size_check": self._image_sizes.check(labels, layout),
        }
        start, quotes = 0, Quotes(labels.texts, first)
        for piece in labels.pieces():
            own_sizes = image_sizes[start : (start := start + len(piece.images.files))]
            if self._shard.inner_splits and piece.images.splits:
                is_meant = cache(lambda split: split_of(split) in self._shard.splits)
                wanted = np.fromiter(map(is_meant, piece.images.splits), bool)
                piece, own_sizes = piece.of_images(wanted), own_sizes[wanted]
            yield replace(
                self._part(piece, layout, own_sizes, quotes), file=self._name(first), **whole
            )
            whole = {}

    def _refuse_garbled_classes(self, labels: Labels) -> None:
        """Bytes that did not decode are all alike, so the classes would merge."""
        for place, name in enumerate(labels.class_names):
            if "\ufffd" in name and (boxes := np.flatnonzero(labels.classes == place)).size:
                file = self._name(labels.images.files[labels.image[boxes[0]]])
                if name in self._shard.hints.class_names.values():
                    file = "the list of classes"
                raise InputError(Reason.BAD_DATASET, f"{file} has the class {name}: {NOT_UTF8}")

    def _part(self, written: Labels, layout: BoxLayout, image_sizes: F64, quotes: Quotes) -> Part:
        spec, labels = self._spec, replace(written, corners=to_corners(written.corners, layout))
        box_hashes = digest.hash_boxes(labels)
        image_hashes = digest.hash_images(labels, box_hashes)
        cleaned = clean(labels, image_sizes, box_hashes, spec)
        self._choose(labels, cleaned, image_sizes)
        kept = cleaned.skips == Skip.KEPT
        counts = np.bincount(cleaned.skips)
        skips = [Skip(code) for code in np.flatnonzero(counts).tolist() if code != Skip.KEPT]
        flagged = {skip.reason: cleaned.skips == skip for skip in skips}
        flagged[CLIPPED] = cleaned.clipped & kept
        names = labels.images.names or map(
            self._shard.files.__getitem__, labels.images.files.tolist()
        )
        has_boxes = np.bincount(labels.image, minlength=len(image_sizes)) > 0
        is_used = has_boxes & ~np.isin(labels.images.files, self._shard.strays)
        return Part(
            splits=self._shard.splits,
            files=0,
            digest=digest.digest_of(image_hashes),
            boxes=_boxes(labels, cleaned, image_sizes, kept),
            images=len(image_sizes),
            skipped={skip.reason: int(counts[skip]) for skip in skips},
            clipped=int(flagged[CLIPPED].sum()),
            problems=[
                self._problem(reason, written, box, quotes)
                for reason, where in flagged.items()
                for box in np.flatnonzero(where)[: max(spec.problems, 1)].tolist()
            ],
            origins=Origins(
                Origins.pack(names, self._shard.folder), labels.lines[kept] if spec.trim else None
            ),
            fingerprints=_fingerprints(labels, image_hashes, has_boxes),
            sizes_digest=digest.digest_of_frames(image_hashes[is_used], image_sizes[is_used]),
        )

    def _choose(self, labels: Labels, cleaned: Cleaned, image_sizes: F64) -> None:
        spec, shard, cases = self._spec, self._shard, []
        if shard.strays and shard.images:
            elsewhere = [file for file in shard.strays if shard.images[file]]
            files = labels.images.files[labels.image]
            cases.append((Skip.OTHER_SPLIT, np.isin(files, elsewhere)))
            # Whoever gives the sizes knows that images are missing.
            if not (spec.HasField("image_size") or shard.sizes):
                cases.append((Skip.NO_IMAGE, np.isin(files, shard.strays)))
        cases += choice.by_label(labels, spec, shard.hints.class_names)
        if spec.min_size or spec.max_size:
            frames = image_sizes.T.astype(np.float32)
            input_px = to_input_px(cleaned.sizes, labels.normalized, labels.image, frames, spec)
            cases += choice.by_size(input_px, spec)
        for reason, where in cases:
            cleaned.skips[where & (cleaned.skips == Skip.KEPT)] = reason

    def _problem(self, reason: str, written: Labels, box: int, quotes: Quotes) -> Problem:
        image, line, numbers = written.image[box], int(written.lines[box]), written.corners[box]
        file = int(written.images.files[image])
        if not (detail := quotes.row(file, line)):
            kind = "box" if written.layouts else "corners"
            detail = (
                "" if np.isnan(numbers).all() else " ".join([kind, *(f"{n:g}" for n in numbers)])
            )
            if written.images.names and reason != Skip.UNKNOWN_IMAGE.reason:
                detail = f"{detail} in {written.images.names[image]}".strip()
        return Problem(reason, self._name(file), line, detail)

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


def _fingerprints(labels: Labels, image_hashes: U64, has_boxes: Mask) -> U64:
    """Name and content of the images with the lowest hashes: files that overlap share some."""
    if not labels.images.names:
        return np.zeros(0, np.uint64)
    with_boxes = np.flatnonzero(has_boxes)
    sample = with_boxes[np.argsort(image_hashes[with_boxes])[:FINGERPRINTS]]
    names = [image_stem(labels.images.names[image]) for image in sample.tolist()]
    return image_hashes[sample] + digest.hash_texts(names)
