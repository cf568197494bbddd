"""What zip and tar archives share. A member's path is the archive's path plus the member's name."""

import io
import posixpath
from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

from anchorsmith.errors import InputError, Reason
from anchorsmith.storage import paths
from anchorsmith.storage.base import Kind, Storage, is_litter
from anchorsmith.storage.limits import Limits

LONGEST_IMAGE_BYTES = 128 << 20


class Archive(Storage):
    """Nothing is unpacked to disk, so no name or link inside can reach anything outside."""

    cheap_to_open = False

    def __init__(self, path: str, limits: Limits) -> None:
        super().__init__(limits)
        self.path = path
        self._files: list[str] = []

    @abstractmethod
    def _read(self, path: str, head: int | None) -> bytes: ...

    def kind(self, path: str) -> Kind | None:
        place = bisect_left(self._files, path)
        if self._files[place : place + 1] == [path]:
            return "file"
        return "folder" if path == self.path or self.walk(path) else None

    def walk(self, folder: str) -> list[str]:
        return (
            paths.below(self._files, folder) if (folder + "/").startswith(self.path + "/") else []
        )

    def read(self, paths: Sequence[str], head: int | None = None) -> Iterator[bytes]:
        return (self._read(path, head) for path in paths)

    def open(self, path: str) -> io.BufferedIOBase:
        return io.BytesIO(self._read(path, LONGEST_IMAGE_BYTES))

    def _member_path(self, name: str) -> str:
        return self.path + posixpath.normpath("/" + name.replace("\\", "/").lstrip("/"))

    def _index(self, members: Iterable[str]) -> None:
        start = len(self.path)
        self._files = sorted(m for m in members if not any(map(is_litter, m[start:].split("/"))))
        depth = max((path.count("/", start) - 1 for path in self._files), default=0)
        self.limits.check("max_depth", depth, f"the nesting of folders in {self.path}")

    def _damaged(self, cause: object) -> InputError:
        return InputError(Reason.BAD_DATASET, f"cannot read the archive {self.path}: {cause}")
