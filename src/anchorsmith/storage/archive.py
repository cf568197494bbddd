"""What zip and tar archives share. A member's path is the archive's path plus the member's name."""

import lzma
import posixpath
import tarfile
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence

from anchorsmith.errors import InputError, bad_dataset
from anchorsmith.storage import paths
from anchorsmith.storage.base import Kind, Storage, is_litter

DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)


class Archive(Storage):
    """Nothing is unpacked to disk, so no name or link inside can reach anything outside."""

    cheap_to_open = False
    path: str
    _members: Collection[str]
    _files: list[str]
    """The members' paths, sorted and without litter."""

    def kind(self, path: str) -> Kind | None:
        if path in self._members:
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

    def _read_member(self, path: str, head: int | None) -> bytes:
        with self.stream(path) as (member, size):
            self.limits.check("max_file_bytes", 0 if head else size, path)
            return bytes(member.read(head or size))

    def _member_path(self, name: str) -> str:
        return self.path + posixpath.normpath("/" + name.replace("\\", "/").lstrip("/"))

    def _list_members(self, members: Collection[str]) -> None:
        """Each kind of archive calls this once, when it knows its members' paths."""
        self._members = members
        start = len(self.path) + 1
        self._files = sorted(path for path in members if not is_litter(path[start:]))
        depth = max((path.count("/", start) for path in self._files), default=0)
        self.limits.check("max_depth", depth, self.path)

    def _damaged(self, cause: object) -> InputError:
        """Returns the error to raise. One of ours, such as a limit's, stays as it is."""
        if isinstance(cause, InputError):
            return cause
        return bad_dataset(f"cannot read the archive {self.path}: {' '.join(str(cause).split())}")
