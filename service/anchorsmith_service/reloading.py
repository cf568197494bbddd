"""Files that may change while the front runs: tokens, and the certificate with its key."""

import asyncio
import logging
from collections.abc import Callable
from typing import Generic, TypeVar

from anchorsmith.errors import InputError
from anchorsmith.files import read_whole

T = TypeVar("T")

PERIOD_SECONDS = 1.0

log = logging.getLogger(__name__)


class Reloading(Generic[T]):
    """`parse` takes the files' bytes, and raises `InputError` if they are bad."""

    def __init__(self, parse: Callable[..., T], *paths: str) -> None:
        self._parse, self._paths = parse, paths
        self.value = parse(*(contents := self._read()))
        self._seen: list[bytes] | str = contents
        self._tried: list[bytes] | str = contents

    async def run(self) -> None:
        while True:
            await asyncio.sleep(PERIOD_SECONDS)
            try:
                await asyncio.to_thread(self._look)
            except InputError as error:
                log.error("keeping what was loaded before: %s", error)

    def _look(self) -> None:
        """Files are taken once they have stayed the same for a period, and so are whole."""
        before = self._seen
        try:
            self._seen = self._read()
        except InputError as error:
            self._seen = error.message
        if self._seen == before != self._tried:
            self._tried = before
            self.value = self._parse(*self._read() if isinstance(before, str) else before)
            log.info("reloaded %s", " and ".join(self._paths))

    def _read(self) -> list[bytes]:
        return [read_whole(path, 1 << 24) for path in self._paths]
