"""What zip and tar archives share. A member's path is the archive's path plus the member's name."""

import posixpath
from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

from anchorsmith.errors import InputError, bad_dataset
from anchorsmith.storage import paths
from anchorsmith.storage.base import Kind, Storage, is_litter
from anchorsmith.storage.limits import Limits


class Archive(Storage):
    """Nothing is unpacked to disk, so no name or link inside can reach anything outside."""

    cheap_to_open = False
    _files: list[str]

    def __init__(self, path: str, limits: Limits) -> None:
        super().__init__(limits)
        self.path = path

    def kind(self, path: str) -> Kind | None:
        place = bisect_left(self._files, path)
        if path in self._files[place : place + 1]:
            return "file"
        if path == self.path or self.walk(path):
            return "folder"
        return None

    def walk(self, folder: str) -> list[str]:
        if paths.is_within(folder, self.path):
            return paths.below(self._files, folder)
        return []

    def read(self, paths: Sequence[str], head: int | None = None) -> Iterator[bytes]:
        return (self._read_member(path, head) for path in paths)

    @abstractmethod
    def _read_member(self, path: str, head: int | None) -> bytes: ...

    def _member_path(self, name: str) -> str:
        return self.path + posixpath.normpath("/" + name.replace("\\", "/").lstrip("/"))

    def _list_members(self, members: Iterable[str]) -> None:
        """Each kind of archive calls this once, when it knows its members' paths."""
        start = len(self.path) + 1
        self._files = sorted(path for path in members if not is_litter(path[start:]))
        depth = max((path.count("/", start) for path in self._files), default=0)
        self.limits.check("max_depth", depth, self.path)

    def _damaged(self, cause: object) -> InputError:
        return bad_dataset(f"cannot read the archive {self.path}: {cause}")
