"""Tar archives. They have no index, so one pass keeps the annotations and each image's size."""

import io
import lzma
import posixpath
import tarfile
import zlib
from collections.abc import Sequence
from typing import Any

from anchorsmith.errors import InputError, Reason
from anchorsmith.storage import paths
from anchorsmith.storage.archive import LONGEST_IMAGE_BYTES, Archive
from anchorsmith.storage.image_header import IMAGE_SUFFIXES, image_size
from anchorsmith.storage.limits import Limits

DAMAGE = (tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError, RecursionError)


class Tar(Archive):
    def __init__(
        self, path: str, file: io.BufferedIOBase, limits: Limits, kept_suffixes: set[str]
    ) -> None:
        super().__init__(path, limits)
        self._kept_suffixes = kept_suffixes
        self._contents: dict[str, bytes] = {}
        self._sizes: dict[str, tuple[int, int]] = {}
        self._links: dict[str, str] = {}
        try:
            with file:
                self._scan(file)
        except DAMAGE as error:
            raise self._damaged(" ".join(str(error).split())) from None
        self._index({*self._contents, *self._links})

    def image_sizes(self, paths: Sequence[str]) -> list[tuple[int, int]]:
        return [self._sizes.get(self._target(path), (0, 0)) for path in paths]

    def _read(self, path: str, head: int | None) -> bytes:
        return self._contents[self._target(path)][:head]

    def _target(self, path: str) -> str:
        if (target := self._links.get(path, path)) not in self._contents:
            raise InputError(Reason.NOT_FOUND, f"{path} is a link to no file of the archive")
        return target

    def _scan(self, file: Any) -> None:
        stored, kept, limits, name = file.seek(0, io.SEEK_END), 0, self.limits, self.path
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
                if paths.suffix(member.name) in self._kept_suffixes:
                    limits.check(
                        "max_file_bytes", kept := kept + member.size, f"the text in {name}"
                    )
                self._keep(archive, member)
            self._check_end(archive)

    def _keep(self, archive: tarfile.TarFile, member: tarfile.TarInfo) -> None:
        path, suffix = self._member_path(member.name), paths.suffix(member.name)
        if member.issym() or member.islnk():
            start = posixpath.dirname(member.name) if member.issym() else ""
            self._links[path] = self._member_path(posixpath.join(start, member.linkname))
        elif member.isfile() and (content := archive.extractfile(member)):
            self._contents[path] = content.read() if suffix in self._kept_suffixes else b""
            if suffix in IMAGE_SUFFIXES:
                self._sizes[path] = image_size(io.BytesIO(content.read(LONGEST_IMAGE_BYTES)))

    def _check_end(self, archive: Any) -> None:
        """tarfile takes a cut or garbled header for the end, which would drop files silently."""
        block = tarfile.BLOCKSIZE
        if archive.fileobj.tell() != archive.offset + block or any(archive.fileobj.read(1 << 20)):
            raise self._damaged("it is cut short or damaged")
