"""Zip archives, read a member at a time."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from anchorsmith.storage.archive import DAMAGE, Archive
from anchorsmith.storage.base import OpenFile
from anchorsmith.storage.image_header import is_image

ENCRYPTED_FLAG = 0x1
UTF8_FLAG = 0x800


class Zip(Archive):
    def __init__(self, path: str, file: BinaryIO) -> None:
        self.path = path
        stored_bytes = file.seek(0, io.SEEK_END)
        try:
            self._zip = zipfile.ZipFile(file)
        except DAMAGE as error:
            raise self._damaged(error) from None
        files = [info for info in self._zip.infolist() if not info.filename.endswith(("/", "\\"))]
        self.limits.check("max_files", len(files), path)
        self._infos = {self._member_path(_name(info)): info for info in files}
        self._list_members(self._infos)
        # Images are never read whole, so they do not count.
        expanded_bytes = sum(info.file_size for info in files if not is_image(info.filename))
        self.limits.check_expansion(expanded_bytes, stored_bytes, path)

    @contextmanager
    def stream(self, path: str) -> Iterator[OpenFile]:
        info = self._infos[path]
        # zipfile cannot bound the output of the other methods.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self._damaged("it is not compressed with Deflate; zip it again, or unpack it")
        if info.flag_bits & ENCRYPTED_FLAG:
            raise self._damaged("it needs a password; unpack it first")
        try:
            with self._zip.open(info) as member:
                yield member, info.file_size
        except DAMAGE as error:
            raise self._damaged(error) from None


def _name(info: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 names without saying so, and zipfile then takes them for code page 437."""
    if info.flag_bits & UTF8_FLAG or info.filename.isascii():
        return info.filename
    return info.orig_filename.encode("cp437").decode(errors="surrogateescape")
