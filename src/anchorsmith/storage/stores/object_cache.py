"""The object cache: what was read from each object, found again by what a listing says of it.

An entry is kept under one of two keys. The *place* key has the object's path, ETag, size and time,
since an ETag means something only beside its own path. But once an ETag is seen to be the MD5 of
the content, a copy anywhere has it too. The entry is then kept under the *content* key, which has
only the ETag and the size.
"""

import hashlib
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from anchorsmith import v1

LIKE_MD5 = re.compile("[0-9a-f]{32}")
WHOLE = ""
CHECKSUM_BYTES = 4


class Stamp(NamedTuple):
    """What a store's listing says of an object."""

    tag: str
    size: int
    modified_seconds: int


@dataclass
class SeenObjects:
    """The objects that one job has met, by path."""

    stamps: dict[str, Stamp] = field(default_factory=dict)
    """The first stamp of an object stands, and reading is held to it."""
    read: set[str] = field(default_factory=set)
    fetched: set[str] = field(default_factory=set)
    """Those of which the cache lacked something."""

    def reuse(self) -> v1.Reuse | None:
        if not self.read:
            return None
        return v1.Reuse(objects=len(self.read), reused=len(self.read - self.fetched))


class CacheEntries(Protocol):
    """Where the cache's entries are kept. It may forget any of them at any time."""

    budget_bytes: int

    def get(self, keys: list[bytes]) -> list[bytes | None]: ...

    def keep(self, entries: dict[bytes, bytes]) -> None: ...


class ObjectCache:
    """The cache as one bucket sees it."""

    def __init__(self, entries: CacheEntries, endpoint: str, seen: SeenObjects) -> None:
        self._entries = entries
        self._endpoint = endpoint
        self._seen = seen
        self._tags_are_md5: bool | None = None
        """Going by the objects that were read whole. They vouch for those that are read in part."""

    def get(
        self, part: str, paths: list[str], fetch: Callable[[list[str]], list[bytes]]
    ) -> dict[str, bytes]:
        """Returns one part of each object, by path, and calls `fetch` for what is not cached.

        `part` is `WHOLE`, or any name for what `fetch` gets, such as a range or an image's size.
        """
        self._seen.read.update(paths)
        cacheable = list(filter(self._is_cacheable, paths))
        found = self._look_up(part, cacheable, by_content=True)
        if found and self._tags_are_md5 is None:
            self._tags_are_md5 = True
        cacheable = [path for path in cacheable if path not in found]
        found |= self._look_up(part, cacheable, by_content=False)

        missing = [path for path in paths if path not in found]
        self._seen.fetched.update(missing)
        new_entries = {}
        for path, data in zip(missing, fetch(missing), strict=True):
            found[path] = data
            if self._is_cacheable(path):
                key = self._key(part, path, by_content=self._has_md5_tag(part, path, data))
                new_entries[key] = data + _checksum(key, data)
        if new_entries:
            self._entries.keep(new_entries)
        return found

    def _is_cacheable(self, path: str) -> bool:
        """Without an ETag nothing shows that it is unchanged. A large one would oust the rest."""
        stamp = self._seen.stamps[path]
        return bool(stamp.tag) and 4 * stamp.size < self._entries.budget_bytes

    def _look_up(self, part: str, paths: list[str], by_content: bool) -> dict[str, bytes]:
        """Returns the entries that are there and undamaged, by path."""
        if not paths:
            return {}
        keys = [self._key(part, path, by_content) for path in paths]
        found = {}
        for path, key, entry in zip(paths, keys, self._entries.get(keys), strict=True):
            if entry:
                data = entry[:-CHECKSUM_BYTES]
                if entry.endswith(_checksum(key, data)):
                    found[path] = data
        return found

    def _has_md5_tag(self, part: str, path: str, data: bytes) -> bool:
        tag = self._seen.stamps[path].tag
        if part != WHOLE:
            return bool(self._tags_are_md5 and LIKE_MD5.fullmatch(tag))
        is_md5 = hashlib.md5(data, usedforsecurity=False).hexdigest() == tag
        self._tags_are_md5 = is_md5 and self._tags_are_md5 is not False
        return is_md5

    def _key(self, part: str, path: str, by_content: bool) -> bytes:
        tag, size, seconds = self._seen.stamps[path]
        text = f"{part}\0{tag}\0{size}"
        if not by_content:
            text += f"\0{seconds}\0{self._endpoint}\0{path}"
        return hashlib.blake2b(text.encode(), digest_size=16).digest()


def _checksum(key: bytes, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(key)).to_bytes(CHECKSUM_BYTES)
