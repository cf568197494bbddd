"""Tar archives.

A tar has no index, and a compressed one cannot be read from the middle. So one pass over it keeps
all its text and each image's size. Other files, such as Parquet, are sought again to be read.
"""

import io
import posixpath
import tarfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

from anchorsmith.errors import InputError, Reason
from anchorsmith.files import to_utf8
from anchorsmith.storage.archive import DAMAGE, Archive
from anchorsmith.storage.base import OpenFile, size_in
from anchorsmith.storage.image_header import UNKNOWN_SIZE, ImageSize, is_image

SNIFFED_BYTES = 512
LARGEST_IMAGE_BYTES = 134_217_728


class Tar(Archive):
    def __init__(self, path: str, open_file: Callable[[], BinaryIO]) -> None:
        self.path = path
        self._open_file = open_file
        self._text_bytes = 0
        self._contents: dict[str, bytes] = {}
        """All of each text file, nothing of an image, and the start of any other file."""
        self._binaries: dict[str, tarfile.TarInfo] = {}
        self._image_sizes: dict[str, ImageSize] = {}
        self._links: dict[str, str] = {}
        try:
            with open_file() as file:
                self._scan(file)
        except DAMAGE as error:
            raise self._damaged(error) from None
        self._list_members(self._contents | self._links)

    def image_sizes(self, paths: Sequence[str]) -> list[ImageSize]:
        return [self._image_sizes.get(self._follow(path), UNKNOWN_SIZE) for path in paths]

    @contextmanager
    def stream(self, path: str) -> Iterator[OpenFile]:
        path = self._follow(path)
        member = self._binaries.get(path)
        if member:
            with self._open_file() as file, tarfile.open(fileobj=file) as archive:
                yield archive.extractfile(member), member.size
        else:
            text = self._contents[path]
            yield io.BytesIO(text), len(text)

    def _read_member(self, path: str, head: int | None) -> bytes:
        path = self._follow(path)
        if head or path not in self._binaries:
            return self._contents[path][:head]
        return super()._read_member(path, head)

    def _follow(self, path: str) -> str:
        """The member that `path` links to, or else `path` itself."""
        target = self._links.get(path, path)
        if target not in self._contents:
            raise InputError(Reason.NOT_FOUND, f"{path} is a link to no file of the archive")
        return target

    def _scan(self, file: BinaryIO) -> None:
        limits = self.limits
        path = self.path
        stored_bytes = file.seek(0, io.SEEK_END)
        file.seek(0)

        class CheckedHeader(tarfile.TarInfo):
            """tarfile reads an extended header whole, so its size is checked as it is parsed."""

            def __setattr__(self, key: str, value: Any) -> None:
                if key == "size":
                    limits.check_expansion(value, stored_bytes, path)
                super().__setattr__(key, value)

        with tarfile.open(fileobj=file, tarinfo=CheckedHeader) as archive:
            for count, member in enumerate(archive, 1):
                limits.check("max_files", count, path)
                limits.check_expansion(member.offset_data + member.size, stored_bytes, path)
                self._keep(archive, member)
            self._check_end(archive)

    def _keep(self, archive: Any, member: tarfile.TarInfo) -> None:
        path = self._member_path(member.name)
        if member.issym() or member.islnk():
            # A symbolic link starts from its own folder, and a hard link from the top.
            home = posixpath.dirname(member.name) if member.issym() else ""
            self._links[path] = self._member_path(posixpath.join(home, member.linkname))
        if not member.isfile():
            return
        file = archive.extractfile(member)
        if is_image(path):
            self._contents[path] = b""
            self._image_sizes[path] = size_in(file.read(LARGEST_IMAGE_BYTES))
            return
        content = file.read(SNIFFED_BYTES)
        if b"\0" in to_utf8(content) or content.startswith(b"PAR1"):
            self._binaries[path] = member
        else:
            self._text_bytes += member.size
            self.limits.check("max_file_bytes", self._text_bytes, f"the text in {self.path}")
            content += file.read()
        self._contents[path] = content

    def _check_end(self, archive: Any) -> None:
        """tarfile takes a cut or garbled header for the end, which would drop files silently.

        At the true end, it has read one whole block, and only zeros follow.
        """
        file = archive.fileobj
        if file.tell() != archive.offset + tarfile.BLOCKSIZE or any(file.read(1 << 20)):
            raise self._damaged("it is cut short or damaged")
