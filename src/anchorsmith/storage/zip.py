"""Zip archives, read a member at a time."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from anchorsmith.errors import AnchorsmithError
from anchorsmith.storage import paths
from anchorsmith.storage.archive import Archive
from anchorsmith.storage.image_header import IMAGE_SUFFIXES
from anchorsmith.storage.limits import Limits

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)


class Zip(Archive):
    def __init__(self, path: str, file: io.BufferedIOBase, limits: Limits) -> None:
        super().__init__(path, limits)
        stored = file.seek(0, io.SEEK_END)
        try:
            self._zip = zipfile.ZipFile(file)
        except DAMAGE as error:
            raise self._damaged(error) from None
        entries = [info for info in self._zip.infolist() if not info.filename.endswith(("/", "\\"))]
        limits.check("max_files", len(entries), f"the number of files in {path}")
        self._members = {self._member_path(_name(info)): info for info in entries}
        self._index(self._members)
        others = (info for info in entries if paths.suffix(info.filename) not in IMAGE_SUFFIXES)
        limits.check_expansion(sum(info.file_size for info in others), stored, path)

    @contextmanager
    def stream(self, path: str) -> Iterator[tuple[Any, int]]:
        info = self._members[path]
        # zipfile cannot bound the output of the other methods.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self._damaged("it is not compressed with Deflate; zip it again, or unpack it")
        if info.flag_bits & 1:
            raise self._damaged("it needs a password; unpack it first")
        try:
            with self._zip.open(info) as member:
                yield member, info.file_size
        except AnchorsmithError:
            raise
        except DAMAGE as error:
            raise self._damaged(error) from None

    def _read(self, path: str, head: int | None) -> bytes:
        with self.stream(path) as (member, size):
            if not head:
                self.limits.check("max_file_bytes", size, f"the size of {path}")
            return bytes(member.read(head or size))


def _name(info: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 names without saying so, and zipfile then takes them for code page 437."""
    if info.flag_bits & 0x800 or info.filename.isascii():
        return info.filename
    return info.orig_filename.encode("cp437").decode(errors="surrogateescape")
