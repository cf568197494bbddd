"""Reads one shard: parses its files, finds their images' sizes, and cleans the boxes."""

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
from anchorsmith.dataset.part import Part, PartBoxes, Problem, pack_names
from anchorsmith.dataset.read import box_layout
from anchorsmith.dataset.read.cleaning import clean
from anchorsmith.dataset.read.image_sizes import ImageSizes
from anchorsmith.dataset.read.problems import LONGEST_DETAIL, Describer
from anchorsmith.dataset.resize import to_input_px
from anchorsmith.errors import bad_dataset, printable
from anchorsmith.formats.base import DAMAGED, Unreadable
from anchorsmith.formats.labels import BoxLayout, Labels, add_skips, to_corners
from anchorsmith.formats.skips import CLIPPED, UNREADABLE_FILE, Skip
from anchorsmith.formats.splits import split_of
from anchorsmith.formats.text import NOT_UTF8
from anchorsmith.storage import paths
from anchorsmith.storage.base import refuse_pointer
from anchorsmith.storage.locate import Locator

BATCH_BYTES = 4 << 20
"""Per-image files are parsed this much at a time."""
RECYCLED_BYTES = 31 << 20
FINGERPRINTS = 256
ZEROS = bytes(16)
"""What ends a file whose download or copy was broken off."""


def read_shard(shard: Shard, spec: v1.Spec, locator: Locator) -> list[Part]:
    # Once glibc has freed a block this large, it reuses smaller ones and does not map them anew.
    # That spares most page faults, which took a quarter of the time.
    np.empty(RECYCLED_BYTES, np.uint8)
    # Readers compute with NaN and infinity freely. Cleaning then skips those boxes.
    with np.errstate(all="ignore"), _without_garbage_collection():
        return list(ShardReader(shard, spec, locator).parts())


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Parsing makes millions of objects and no cycles. Searching them would double its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class ShardReader:
    """A file is known by its place in the shard."""

    def __init__(self, shard: Shard, spec: v1.Spec, locator: Locator) -> None:
        self._shard = shard
        self._spec = spec
        self._storage, _ = locator.locate(shard.source)
        self._format = formats.load(shard.format)
        self._image_sizes = ImageSizes(shard, spec, locator)

    def parts(self) -> Iterator[Part]:
        files = self._shard.files
        if self._format.streams:
            for place, path in enumerate(files):
                with self._format.opened(self._storage, path) as (file, size):
                    yield from self._read_batch(place, file, [size])
            return
        contents = self._storage.read(files)
        room = BATCH_BYTES if self._format.per_image else 0
        first = 0
        while first < len(files):
            batch = _take(contents, room, files[first:])
            sizes = list(map(len, batch))
            yield from self._read_batch(first, batch, sizes)
            first += len(sizes)

    def _read_batch(self, first: int, batch: Any, sizes: list[int]) -> Iterator[Part]:
        """Reads the files from `first` on. A batch that fails is halved, to find the file."""
        shard = self._shard
        name = self._name(first)
        try:
            if not self._format.streams and self._has_damage(batch):
                raise Unreadable("it is empty, filled with zeros, compressed or an error page")
            labels = self._format.read(batch, shard.hints)
        except Unreadable as error:
            half = len(sizes) // 2
            if half:
                yield from self._read_batch(first, batch[:half], sizes[:half])
                yield from self._read_batch(first + half, batch[half:], sizes[half:])
            else:
                problem = self._problem(UNREADABLE_FILE, first, 0, str(error))
                nothing = digest.digest_of(np.zeros(1, np.uint64))
                yield Part(
                    shard.splits, nothing, problems=[problem], files=1, stored_bytes=sizes[0]
                )
            return
        if not (self._format.streams or labels.texts):
            # This frees a large file's bytes.
            batch.clear()
        labels.images.files = labels.images.files + first
        self._refuse_garbled_classes(labels)
        image_sizes = self._image_sizes.of(labels)
        asked = None if self._format.applies_box_layout else shard.hints.box_layout
        layout = box_layout.settle(labels, image_sizes, asked, name, not self._format.per_image)

        describer = Describer(labels.texts, first)
        is_meant = cache(lambda split: split_of(split) in shard.splits)
        start = 0
        for piece in labels.pieces():
            own_sizes = image_sizes[start : start + len(piece.images.files)]
            is_first = not start
            start += len(own_sizes)
            if shard.inner_splits and piece.images.splits:
                wanted = np.fromiter(map(is_meant, piece.images.splits), bool)
                piece = piece.of_images(wanted)
                own_sizes = own_sizes[wanted]
            part = self._part(piece, layout, own_sizes, describer)
            part.file = name
            if is_first:
                part.files = len(sizes)
                part.stored_bytes = sum(sizes)
                part.notes = list(map(printable, labels.notes))
                part.size_check = self._image_sizes.check(labels, layout)
            yield part

    def _has_damage(self, batch: list[bytes]) -> bool:
        """A reader of lines would take a damaged file for one bad row, however many it has lost."""
        damaged = list(filter(DAMAGED.match, batch))
        if self._format.per_image:
            # A blank file of one image's labels is a background.
            return any(map(bytes.strip, damaged))
        return bool(damaged) or batch[0].endswith(ZEROS)

    def _refuse_garbled_classes(self, labels: Labels) -> None:
        """Bytes that did not decode are all alike, so their classes would merge."""
        for place, name in enumerate(labels.class_names):
            if "\ufffd" in name and place in labels.classes:
                image = labels.image[labels.classes == place][0]
                file = self._name(labels.images.files[image])
                if name in self._shard.hints.class_names.values():
                    file = "the list of classes"
                raise bad_dataset(f"{file} has the class {name}: {NOT_UTF8}")

    def _part(
        self, written: Labels, layout: BoxLayout, image_sizes: F64, describer: Describer
    ) -> Part:
        spec = self._spec
        shard = self._shard
        labels = replace(written, corners=to_corners(written.corners, layout))
        files = labels.images.files
        box_hashes = digest.hash_boxes(labels)
        image_hashes = digest.hash_images(labels, box_hashes)
        cleaned = clean(labels, image_sizes, box_hashes, spec)
        skips = cleaned.skips
        image_px = image_sizes.T.astype(np.float32, order="C")

        add_skips(skips, self._strays(labels))
        add_skips(skips, choice.by_label(labels, spec, shard.hints.class_names))
        if spec.min_size or spec.max_size:
            input_px = to_input_px(cleaned.sizes, labels.normalized, labels.image, image_px, spec)
            add_skips(skips, choice.by_size(input_px, spec))
        kept = skips == Skip.KEPT

        reasons = filter(None, np.flatnonzero(np.bincount(skips)).tolist())
        flagged = {Skip(code).reason: np.flatnonzero(skips == code) for code in reasons}
        skipped = {reason: len(boxes) for reason, boxes in flagged.items()}
        flagged[CLIPPED] = np.flatnonzero(cleaned.clipped & kept)
        problems = []
        for reason, boxes in flagged.items():
            # A refusal quotes one, even if the user asked for none.
            for box in boxes[: max(spec.problems, 1)].tolist():
                detail = describer.describe(written, box, reason != Skip.UNKNOWN_IMAGE.reason)
                file = files[labels.image[box]]
                problems.append(self._problem(reason, file, int(labels.lines[box]), detail))

        names = labels.images.names or map(shard.files.__getitem__, files.tolist())
        has_boxes = np.bincount(labels.image, minlength=len(files)) > 0
        is_used = has_boxes & ~np.isin(files, shard.strays)
        return Part(
            splits=shard.splits,
            digest=digest.digest_of(image_hashes),
            boxes=PartBoxes(
                sizes=cleaned.sizes.compress(kept, axis=1),
                normalized=labels.normalized,
                image=labels.image[kept].astype(np.min_scalar_type(len(files))),
                image_sizes=image_px,
                classes=labels.classes[kept].astype(np.min_scalar_type(len(labels.class_names))),
                class_names=list(labels.class_names),
                packed_names=pack_names(names, shard.folder),
                lines=labels.lines[kept] if spec.trim else None,
            ),
            images=len(files),
            skipped=skipped,
            clipped=len(flagged[CLIPPED]),
            problems=problems,
            fingerprints=_fingerprints(labels, image_hashes, has_boxes),
            sizes_digest=digest.digest_of_frames(image_hashes[is_used], image_sizes[is_used]),
        )

    def _strays(self, labels: Labels) -> Iterator[tuple[Skip, Mask]]:
        """The boxes of label files whose image is in another split, or nowhere."""
        shard = self._shard
        if shard.strays and shard.images:
            files = labels.images.files[labels.image]
            yield Skip.OTHER_SPLIT, np.isin(files, [f for f in shard.strays if shard.images[f]])
            # Whoever gives the sizes knows that images are missing.
            if not (self._spec.HasField("image_size") or shard.sizes):
                yield Skip.NO_IMAGE, np.isin(files, shard.strays)

    def _problem(self, reason: str, file: int, line: int, detail: str) -> Problem:
        return Problem(reason, self._name(file), line, printable(detail[:LONGEST_DETAIL]))

    def _name(self, file: int) -> str:
        return printable(paths.relative(self._shard.files[file], self._shard.folder))


def _take(contents: Iterator[bytes], room: int, files: list[str]) -> list[bytes]:
    """Takes the contents of the next `files`, until they fill `room` bytes."""
    batch = []
    for path, data in zip(files, contents, strict=False):
        refuse_pointer(data, path)
        batch.append(data)
        room -= len(data)
        if room <= 0:
            break
    return batch


def _fingerprints(labels: Labels, image_hashes: U64, has_boxes: Mask) -> U64:
    """Hashes the images with the lowest hashes with their names. Files that overlap share some."""
    if not labels.images.names:
        return image_hashes[:0]
    with_boxes = np.flatnonzero(has_boxes)
    sample = with_boxes[np.argsort(image_hashes[with_boxes])[:FINGERPRINTS]]
    names = [image_stem(labels.images.names[image]) for image in sample.tolist()]
    return image_hashes[sample] + digest.hash_texts(names)
