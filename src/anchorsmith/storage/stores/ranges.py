"""An object as a seekable file."""

import io
from collections.abc import Callable
from typing import Any

from anchorsmith.errors import AnchorsmithError


class Ranges(io.RawIOBase):
    def __init__(self, fetch: Callable[[int, int], bytes], size: int) -> None:
        """`fetch` takes a start and a length."""
        self._fetch, self._size, self._at = fetch, size, 0
        self.failure: AnchorsmithError | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max((0, self._at, self._size)[whence] + offset, 0)
        return self._at

    def readinto(self, buffer: Any) -> int:
        if (length := min(len(buffer), self._size - self._at)) <= 0:
            return 0
        try:
            buffer[:length] = self._fetch(self._at, length)
        except AnchorsmithError as error:
            self.failure = error
            raise
        self._at += length
        return length
