"""Tar archives. They have no index, so one pass keeps all text and each image's size."""

import io
import lzma
import posixpath
import tarfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from anchorsmith.errors import InputError, Reason
from anchorsmith.files import to_utf8
from anchorsmith.storage import paths
from anchorsmith.storage.archive import LONGEST_IMAGE_BYTES, Archive
from anchorsmith.storage.base import size_in
from anchorsmith.storage.image_header import IMAGE_SUFFIXES
from anchorsmith.storage.limits import Limits

DAMAGE = (tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError, RecursionError)


SNIFFED_BYTES = 512


class Tar(Archive):
    def __init__(self, path: str, open_file: Callable[[], Any], limits: Limits) -> None:
        super().__init__(path, limits)
        self._open_file, self._kept_bytes = open_file, 0
        self._contents: dict[str, bytes] = {}
        self._others: dict[str, tarfile.TarInfo] = {}
        """Neither text nor images. Of these `_contents` has the start alone."""
        self._sizes: dict[str, tuple[int, int]] = {}
        self._links: dict[str, str] = {}
        try:
            with open_file() as file:
                self._scan(file)
        except DAMAGE as error:
            raise self._damaged(" ".join(str(error).split())) from None
        self._index({*self._contents, *self._links})

    def image_sizes(self, paths: Sequence[str]) -> list[tuple[int, int]]:
        return [self._sizes.get(self._target(path), (0, 0)) for path in paths]

    def _read(self, path: str, head: int | None) -> bytes:
        if (target := self._target(path)) in self._others and not head:
            with self.stream(path) as (member, size):
                self.limits.check("max_file_bytes", size, f"the size of {path}")
                return bytes(member.read())
        return self._contents[target][:head]

    @contextmanager
    def stream(self, path: str) -> Iterator[tuple[Any, int]]:
        if not (member := self._others.get(target := self._target(path))):
            yield io.BytesIO(self._contents[target]), len(self._contents[target])
            return
        with self._open_file() as file, tarfile.open(fileobj=file) as archive:
            yield archive.extractfile(member), member.size

    def _target(self, path: str) -> str:
        if (target := self._links.get(path, path)) not in self._contents:
            raise InputError(Reason.NOT_FOUND, f"{path} is a link to no file of the archive")
        return target

    def _scan(self, file: Any) -> None:
        stored, limits, name = file.seek(0, io.SEEK_END), self.limits, self.path
        file.seek(0)

        class Header(tarfile.TarInfo):
            """tarfile reads an extended header whole, so its size is checked as it is parsed."""

            def __setattr__(self, key: str, value: Any) -> None:
                if key == "size":
                    limits.check_expansion(value, stored, name)
                super().__setattr__(key, value)

        with tarfile.open(fileobj=file, tarinfo=Header) as archive:
            for count, member in enumerate(archive, 1):
                limits.check("max_files", count, f"the number of files in {name}")
                limits.check_expansion(member.offset_data + member.size, stored, name)
                self._keep(archive, member)
            self._check_end(archive)

    def _keep(self, archive: tarfile.TarFile, member: tarfile.TarInfo) -> None:
        path, suffix = self._member_path(member.name), paths.suffix(member.name)
        if member.issym() or member.islnk():
            home = posixpath.dirname(member.name) if member.issym() else ""
            self._links[path] = self._member_path(posixpath.join(home, member.linkname))
        elif member.isfile() and (content := archive.extractfile(member)):
            if suffix in IMAGE_SUFFIXES:
                self._contents[path], self._sizes[path] = (
                    b"",
                    size_in(content.read(LONGEST_IMAGE_BYTES)),
                )
            elif _is_text(start := content.read(SNIFFED_BYTES)):
                self._kept_bytes += member.size
                self.limits.check("max_file_bytes", self._kept_bytes, f"the text in {self.path}")
                self._contents[path] = start + content.read()
            else:
                self._contents[path], self._others[path] = start, member

    def _check_end(self, archive: Any) -> None:
        """tarfile takes a cut or garbled header for the end, which would drop files silently."""
        block = tarfile.BLOCKSIZE
        if archive.fileobj.tell() != archive.offset + block or any(archive.fileobj.read(1 << 20)):
            raise self._damaged("it is cut short or damaged")


def _is_text(start: bytes) -> bool:
    return b"\0" not in to_utf8(start) and not start.startswith(b"PAR1")
