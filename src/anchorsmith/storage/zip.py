"""Zip archives, read a member at a time."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from anchorsmith.errors import AnchorsmithError
from anchorsmith.storage.archive import Archive
from anchorsmith.storage.base import OpenFile
from anchorsmith.storage.image_header import is_image
from anchorsmith.storage.limits import Limits

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)
ENCRYPTED_FLAG = 0x1
UTF8_FLAG = 0x800


class Zip(Archive):
    def __init__(self, path: str, file: BinaryIO, limits: Limits) -> None:
        super().__init__(path, limits)
        stored_bytes = file.seek(0, io.SEEK_END)
        try:
            self._zip = zipfile.ZipFile(file)
        except DAMAGE as error:
            raise self._damaged(error) from None
        files = [info for info in self._zip.infolist() if not info.filename.endswith(("/", "\\"))]
        limits.check("max_files", len(files), path)
        self._members = {self._member_path(_name(info)): info for info in files}
        self._list_members(self._members)
        # Images are never read whole, so they do not count.
        expanded_bytes = sum(info.file_size for info in files if not is_image(info.filename))
        limits.check_expansion(expanded_bytes, stored_bytes, path)

    @contextmanager
    def stream(self, path: str) -> Iterator[OpenFile]:
        info = self._members[path]
        # zipfile cannot bound the output of the other methods.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self._damaged("it is not compressed with Deflate; zip it again, or unpack it")
        if info.flag_bits & ENCRYPTED_FLAG:
            raise self._damaged("it needs a password; unpack it first")
        try:
            with self._zip.open(info) as member:
                yield member, info.file_size
        except AnchorsmithError:
            raise
        except DAMAGE as error:
            raise self._damaged(error) from None

    def _read_member(self, path: str, head: int | None) -> bytes:
        with self.stream(path) as (member, size):
            self.limits.check("max_file_bytes", 0 if head else size, path)
            return bytes(member.read(head or size))


def _name(info: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 names without saying so, and zipfile then takes them for code page 437."""
    if info.flag_bits & UTF8_FLAG or info.filename.isascii():
        return info.filename
    return info.orig_filename.encode("cp437").decode(errors="surrogateescape")
