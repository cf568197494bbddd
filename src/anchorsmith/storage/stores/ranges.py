"""An object as a seekable file."""

import io
from collections.abc import Callable
from typing import Any

from anchorsmith.errors import AnchorsmithError


class Ranges(io.RawIOBase):
    def __init__(self, fetch: Callable[[int, int], bytes], size: int) -> None:
        """`fetch` takes a start and a length."""
        self._fetch = fetch
        self._size = size
        self._position = 0
        self.failure: AnchorsmithError | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = (0, self._position, self._size)[whence]
        self._position = max(origin + offset, 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        length = min(len(buffer), self._size - self._position)
        if length <= 0:
            return 0
        try:
            buffer[:length] = self._fetch(self._position, length)
        except AnchorsmithError as error:
            self.failure = error
            raise
        self._position += length
        return length
