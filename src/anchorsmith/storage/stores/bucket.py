"""A bucket as a storage. Each object is read as it was when it was listed, or not at all."""

import io
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any, BinaryIO

import obstore
from obstore.exceptions import BaseError

from anchorsmith.errors import InputError, Reason, bad_dataset
from anchorsmith.storage import paths
from anchorsmith.storage.base import IMAGE_HEAD_BYTES, Kind, OpenFile, Storage, is_litter, size_in
from anchorsmith.storage.image_header import HEADER_REVISION, UNKNOWN_SIZE, ImageSize, image_size
from anchorsmith.storage.roots import Roots
from anchorsmith.storage.stores import connection
from anchorsmith.storage.stores.connection import connect, side_by_side, translated
from anchorsmith.storage.stores.listing import Listing, odd_key_in, stamp_of, tag_of
from anchorsmith.storage.stores.object_cache import (
    WHOLE,
    CacheEntries,
    ObjectCache,
    SeenObjects,
    Stamp,
)
from anchorsmith.storage.stores.ranges import Ranges

BATCH_BYTES = 32 << 20
BATCH_OBJECTS = 8192
HEADER_BLOCK_BYTES = 64 << 10
ARCHIVE_BLOCK_BYTES = 256 << 10
STREAM_BLOCK_BYTES = 8 << 20
FETCHED_WHOLE_BYTES = 256 << 20
"""An archive up to this size takes one request, and not one for each of its members."""
PACKED_SIZE = struct.Struct("<qq")


class Bucket(Storage):
    def __init__(
        self, url: str, roots: Roots | None, entries: CacheEntries, seen: SeenObjects
    ) -> None:
        """`url` is the bucket alone, such as s3://name. What it lists is added to `seen`."""
        self._url = url
        self._roots = roots
        self._stamps = seen.stamps
        self._store = connect(url)
        self._asked_kind = cache(self._ask_kind)
        self._walked: dict[str, list[str]] = {}
        settings = sorted(connection.variables(url).items())
        endpoint = [
            value for name, value in settings if "endpoint" in name or "account_name" in name
        ]
        self._cache = ObjectCache(entries, str(endpoint), seen)

    def kind(self, path: str) -> Kind | None:
        if not paths.is_within(path, self._url):
            return None
        key = self._key(path)
        # A listing that we have saves a request.
        for folder, files in list(self._walked.items()):
            if paths.is_within(path, folder) and not is_litter(key):
                if paths.below(files, path):
                    return "folder"
                if path != folder and path not in self._stamps:
                    return None
        return "file" if path in self._stamps else self._asked_kind(path)

    def walk(self, folder: str) -> list[str]:
        if self._walked.get(folder):
            return self._walked[folder]
        prefix = self._key(folder)
        with translated(folder):
            check_count = partial(self.limits.check, "max_files", place=folder)
            listed = Listing(self._store, check_count).of(prefix)
        files = []
        for key, stamp in listed.items():
            if not is_litter(key.removeprefix(prefix)):
                path = f"{self._url}/{key}"
                files.append(path)
                self._stamps.setdefault(path, stamp)
        files.sort()
        self._walked[folder] = files
        return files

    def read(self, paths: Sequence[str], head: int | None = None) -> Iterator[bytes]:
        for batch in self._batches(paths, head):
            # An object that is no longer than `head` is read whole, and so is cached for later.
            longer = [path for path in batch if head and self._stamps[path].size > head]
            found = self._cached(longer, 0, head)
            found |= self._cached([path for path in batch if path not in found], 0, None)
            yield from map(found.__getitem__, batch)

    def open(self, path: str) -> BinaryIO:
        if self._stamp(path).size <= FETCHED_WHOLE_BYTES:
            return io.BytesIO(self.read_one(path))
        return self._in_blocks(path, ARCHIVE_BLOCK_BYTES)

    @contextmanager
    def stream(self, path: str) -> Iterator[OpenFile]:
        yield self._in_blocks(path, STREAM_BLOCK_BYTES), self._stamp(path).size

    def image_sizes(self, paths: Sequence[str]) -> list[ImageSize]:
        sizes = []
        for batch in self._batches(paths, IMAGE_HEAD_BYTES):
            found = self._cache.get(
                f"size {HEADER_REVISION}", batch, partial(side_by_side, self._measure)
            )
            sizes += [PACKED_SIZE.unpack(found[path]) for path in batch]
        return sizes

    def _in_blocks(self, path: str, block_bytes: int) -> BinaryIO:
        def fetch(start: int, length: int) -> bytes:
            return self._cached([path], start, length)[path]

        return io.BufferedReader(Ranges(fetch, self._stamp(path).size), block_bytes)

    def _cached(self, paths: list[str], start: int, length: int | None) -> dict[str, bytes]:
        """A range of each object, or the whole of it if `length` is None."""
        part = f"{start} {length}" if length else WHOLE
        request = partial(self._request, start=start, length=length)
        return self._cache.get(part, paths, partial(side_by_side, request))

    def _measure(self, path: str) -> bytes:
        """Fetches an image's size, packed for the cache."""
        size = size_in(self._request(path, 0, IMAGE_HEAD_BYTES))
        if size == UNKNOWN_SIZE:
            ranges = Ranges(partial(self._request, path), self._stamps[path].size)
            size = image_size(io.BufferedReader(ranges, HEADER_BLOCK_BYTES))
            # The header's parser swallows every error, and this one must fail the job.
            if ranges.failure:
                raise ranges.failure
        return PACKED_SIZE.pack(*size)

    def _batches(self, paths: Sequence[str], head: int | None) -> Iterator[list[str]]:
        """As many objects at a time as may be in memory together."""
        batch = []
        batch_bytes = 0
        for path in paths:
            size = self._stamp(path).size
            if not head:
                self.limits.check("max_file_bytes", size, path)
            batch.append(path)
            batch_bytes += min(size, head or size)
            if batch_bytes >= BATCH_BYTES or len(batch) == BATCH_OBJECTS:
                yield batch
                batch = []
                batch_bytes = 0
        yield batch

    def _request(self, path: str, start: int, length: int | None) -> bytes:
        stamp = self._stamps[path]
        if not stamp.size:
            return b""
        options: Any = length and {"range": (start, min(start + length, stamp.size))}
        try:
            answer = obstore.get(self._store, path[len(self._url) + 1 :], options=options)
            if answer.attributes.get("Content-Encoding") == "gzip":
                raise bad_dataset(
                    f"{path} is stored with Content-Encoding: gzip; upload it uncompressed"
                )
            meta = answer.meta
            if meta["size"] == stamp.size and tag_of(meta) == stamp.tag:
                return bytes(answer.bytes())
        except connection.FAILURES as error:
            # 416 says that there is no such range, so the object has shrunk.
            if not isinstance(error, FileNotFoundError) and connection.status_of(error) != "416":
                raise connection.translate(error, path) from None
        raise InputError(
            Reason.DATASET_CHANGED,
            f"{path} was changed or removed while the dataset was read; try again",
        )

    def _stamp(self, path: str) -> Stamp:
        """A path that no listing gave is held against the roots here."""
        if path not in self._stamps:
            with translated(path):
                self._stamps[path] = stamp_of(obstore.head(self._store, self._key(path)))
        return self._stamps[path]

    def _ask_kind(self, path: str) -> Kind | None:
        key = self._key(path)
        # A shard comes with the stamps of its files, and need not ask about their folder.
        if not key or any(known.startswith(path + "/") for known in list(self._stamps)):
            return "folder"
        store = connect(self._url, is_first_contact=not self._stamps)
        with translated(path):
            try:
                if next(iter(obstore.list(store, key, chunk_size=1)), None):
                    return "folder"
            except BaseError as error:
                if odd_key_in(error):
                    return "folder"
            with suppress(FileNotFoundError):
                self._stamps[path] = stamp_of(obstore.head(store, key))
                return "file"
        return None

    def _key(self, path: str) -> str:
        """The path within the bucket. Raises if it lies outside the roots."""
        if self._roots:
            self._roots.check(path)
        return paths.relative(path, self._url)
