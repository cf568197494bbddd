"""What was read from each object, found again by what a listing says of that object.

An ETag means something only beside its own key, until it is seen to be the MD5 of the content.
Then a copy anywhere has it too, and the entry is kept under the ETag alone.
"""

import hashlib
import re
import zlib
from collections.abc import Callable, Mapping, Sequence

from anchorsmith.storage.base import Cache, Stamp, Tally
from anchorsmith.storage.stores import traffic

LIKE_MD5 = re.compile("[0-9a-f]{32}")


class Memory:
    def __init__(
        self, cache: Cache, endpoint: str, stamps: Mapping[str, Stamp], tally: Tally
    ) -> None:
        self._cache, self._endpoint, self._stamps = cache, endpoint, stamps
        self._tags_are_hashes: bool | None = None
        """In this bucket, going by the objects that were read whole. It vouches for the others."""
        self._tally = tally

    def recall(self, what: str, paths: Sequence[str], fetch: Callable[[str], bytes]) -> list[bytes]:
        """`what` names the thing that `fetch` gets of each object; "" is the whole of it."""
        self._tally.read.update(paths)
        tagged = [path for path in paths if self._is_keepable(path)]
        found = self._kept(self._by_content, what, tagged)
        if found and self._tags_are_hashes is None:
            self._tags_are_hashes = True
        found |= self._kept(self._by_place, what, [path for path in tagged if path not in found])
        if missing := [path for path in paths if path not in found]:
            self._tally.fetched.update(missing)
            found.update(zip(missing, traffic.shared().each(fetch, missing), strict=True))
            if new := list(filter(self._is_keepable, missing)):
                entries = {self._key(what, path, found[path]): found[path] for path in new}
                self._cache.keep({key: data + _seal(key, data) for key, data in entries.items()})
        return [found[path] for path in paths]

    def _is_keepable(self, path: str) -> bool:
        """Without an ETag nothing shows that it is unchanged. A large one would oust the rest."""
        tag, size, _ = self._stamps[path]
        return bool(tag) and 4 * size < self._cache.budget_bytes

    def _kept(
        self, key: Callable[[str, str], bytes], what: str, paths: list[str]
    ) -> dict[str, bytes]:
        """An entry that has been damaged is as good as none."""
        keys = [key(what, path) for path in paths]
        entries = zip(paths, keys, self._cache.get(keys) if keys else [], strict=True)
        return {
            path: entry[:-4]
            for path, own, entry in entries
            if entry and entry[-4:] == _seal(own, entry[:-4])
        }

    def _key(self, what: str, path: str, data: bytes) -> bytes:
        tag = self._stamps[path].tag
        if what:
            is_hash = bool(self._tags_are_hashes and LIKE_MD5.fullmatch(tag))
        else:
            is_hash = hashlib.md5(data, usedforsecurity=False).hexdigest() == tag
            self._tags_are_hashes = is_hash and self._tags_are_hashes is not False
        return (self._by_content if is_hash else self._by_place)(what, path)

    def _by_content(self, what: str, path: str) -> bytes:
        tag, size, _ = self._stamps[path]
        return _hash(f"content\0{what}\0{tag}\0{size}")

    def _by_place(self, what: str, path: str) -> bytes:
        tag, size, seconds = self._stamps[path]
        return _hash(f"place\0{what}\0{tag}\0{size}\0{seconds}\0{self._endpoint}\0{path}")


def _seal(key: bytes, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(key)).to_bytes(4)


def _hash(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
