"""A bucket as a storage. Each object is read as it was when it was listed, or not at all."""

import io
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any

import obstore
from obstore.exceptions import BaseError

from anchorsmith.errors import InputError, Reason
from anchorsmith.storage import paths
from anchorsmith.storage.base import (
    IMAGE_HEAD_BYTES,
    Cache,
    Kind,
    Stamp,
    Storage,
    Tally,
    is_litter,
    size_in,
)
from anchorsmith.storage.image_header import HEADER_REVISION, image_size
from anchorsmith.storage.limits import Limits
from anchorsmith.storage.roots import Roots
from anchorsmith.storage.stores import traffic
from anchorsmith.storage.stores.connection import (
    FAILURES,
    connect,
    ours,
    status_of,
    translated,
    variables,
)
from anchorsmith.storage.stores.listing import Listing, odd_key, stamp_of, tag_of
from anchorsmith.storage.stores.memory import Memory
from anchorsmith.storage.stores.ranges import Ranges

BATCH_BYTES, BATCH_OBJECTS = 32 << 20, 8192
BLOCK_BYTES, STREAM_BLOCK_BYTES = 256 << 10, 8 << 20
FETCHED_WHOLE_BYTES = 256 << 20
"""An archive up to this size takes one request, and not one for each of its members."""
SIZE = struct.Struct("<qq")


class Bucket(Storage):
    def __init__(
        self,
        url: str,
        roots: Roots | None,
        limits: Limits,
        kept: Cache,
        stamps: dict[str, Stamp],
        tally: Tally,
    ) -> None:
        """`url` is the bucket alone, such as s3://name. What it lists is added to `stamps`."""
        super().__init__(limits)
        self._url, self._roots, self._stamps = url, roots, stamps
        self._store, self._kind = connect(url), cache(self._ask_kind)
        self._traffic = traffic.shared()
        self._walked: dict[str, list[str]] = {}
        settings = sorted(variables(url).items())
        endpoint = [
            value for name, value in settings if "endpoint" in name or "account_name" in name
        ]
        self._memory = Memory(kept, str(endpoint), stamps, tally)

    def kind(self, path: str) -> Kind | None:
        if not (path + "/").startswith(self._url + "/"):
            return None
        self._key(path)
        for prefix, files in list(self._walked.items()):
            if (path + "/").startswith(prefix) and not any(map(is_litter, path.split("/"))):
                if paths.below(files, path):
                    return "folder"
                if path + "/" != prefix:
                    return "file" if path in self._stamps else None
        return "file" if path in self._stamps else self._kind(path)

    def walk(self, folder: str) -> list[str]:
        def check(count: int) -> None:
            self.limits.check("max_files", count, f"the number of files in {folder}")

        if known := self._walked.get(paths.inside(folder)):
            return known
        prefix, files = self._key(folder), []
        with translated(folder):
            listed = Listing(self._store, check).of(prefix)
        for key, stamp in listed.items():
            below = "/" + key[len(prefix) :]
            if not (("/." in below or "/_" in below) and any(map(is_litter, below.split("/")))):
                files.append(path := f"{self._url}/{key}")
                self._stamps.setdefault(path, stamp)
        files.sort()
        self._walked[paths.inside(folder)] = files
        return files

    def read(self, paths: Sequence[str], head: int | None = None) -> Iterator[bytes]:
        for batch in self._batches(paths, head):
            cut = [path for path in batch if head and self._stamps[path].size > head]
            found = self._recall(cut, 0, head)
            found |= self._recall([path for path in batch if path not in found], 0, None)
            yield from map(found.__getitem__, batch)

    def open(self, path: str) -> io.BufferedIOBase:
        if self._stamp(path).size <= FETCHED_WHOLE_BYTES:
            return io.BytesIO(next(self.read([path])))
        return io.BufferedReader(self._ranges(path), BLOCK_BYTES)

    @contextmanager
    def stream(self, path: str) -> Iterator[tuple[Any, int]]:
        yield io.BufferedReader(self._ranges(path), STREAM_BLOCK_BYTES), self._stamp(path).size

    def image_sizes(self, paths: Sequence[str]) -> list[tuple[int, int]]:
        return [
            SIZE.unpack(data)
            for batch in self._batches(paths, IMAGE_HEAD_BYTES)
            for data in self._memory.recall(f"size {HEADER_REVISION}", batch, self._measure)
        ]

    def _ranges(self, path: str) -> Ranges:
        size = self._stamp(path).size
        return Ranges(lambda start, length: self._recall([path], start, length)[path], size)

    def _recall(self, paths: list[str], start: int, length: int | None) -> dict[str, bytes]:
        what = f"{start} {length}" if length else ""
        found = self._memory.recall(what, paths, partial(self._get, start=start, length=length))
        return dict(zip(paths, found, strict=True))

    def _measure(self, path: str) -> bytes:
        head, stored_bytes = self._get(path, 0, IMAGE_HEAD_BYTES), self._stamps[path].size
        if (size := size_in(head)) == (0, 0) and stored_bytes > len(head):
            ranges = Ranges(partial(self._get, path), stored_bytes)
            size = image_size(io.BufferedReader(ranges, BLOCK_BYTES // 4))
            # The header's parser swallows every error, and this one must fail the job.
            if ranges.failure:
                raise ranges.failure
        return SIZE.pack(*size)

    def _batches(self, paths: Sequence[str], head: int | None) -> Iterator[list[str]]:
        """As many objects as may be in memory together."""
        batch, room = list[str](), BATCH_BYTES
        for path in paths:
            size = self._stamp(path).size
            if not head and size > self.limits.max_file_bytes:
                self.limits.check("max_file_bytes", size, f"the size of {path}")
            batch.append(path)
            if (room := room - min(size, head or size)) <= 0 or len(batch) == BATCH_OBJECTS:
                yield batch
                batch, room = [], BATCH_BYTES
        if batch:
            yield batch

    def _get(self, path: str, start: int, length: int | None) -> bytes:
        if not (stamp := self._stamps[path]).size:
            return b""
        key = path[len(self._url) + 1 :]
        options: Any = length and {"range": (start, min(start + length, stamp.size))}

        def request() -> bytes | None:
            answer = obstore.get(self._store, key, options=options)
            if answer.attributes.get("Content-Encoding") == "gzip":
                message = f"{path} is stored with Content-Encoding: gzip; upload it uncompressed"
                raise InputError(Reason.BAD_DATASET, message)
            meta = answer.meta
            is_same = meta["size"] == stamp.size and tag_of(meta) == stamp.tag
            return bytes(answer.bytes()) if is_same else None

        try:
            if (data := self._traffic.patiently(request)) is not None:
                return data
        except FileNotFoundError:
            pass
        except FAILURES as error:
            # No such range: the object has shrunk.
            if status_of(error) != "416":
                raise ours(error, path) from None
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
        with translated(path):
            try:
                if next(iter(obstore.list(self._store, key, chunk_size=1)), None):
                    return "folder"
            except BaseError as error:
                if odd_key(error):
                    return "folder"
                raise
            with suppress(FileNotFoundError):
                self._stamps[path] = stamp_of(obstore.head(self._store, key))
                return "file"
        return None

    def _key(self, path: str) -> str:
        if self._roots:
            self._roots.check(path)
        return paths.relative(path + "/", self._url).rstrip("/")
