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
    """`value` follows the files. `parse` takes their bytes, and raises `InputError` for bad ones.

    Changed files are taken once they have stayed the same for a period, and so are whole.
    """

    def __init__(self, parse: Callable[..., T], *paths: str) -> None:
        self._parse = parse
        self._paths = paths
        self._first_contents = self._read()
        self.value = parse(*self._first_contents)

    async def run(self) -> None:
        # None stands for files that cannot be read.
        before: object = self._first_contents
        tried = before
        while True:
            await asyncio.sleep(PERIOD_SECONDS)
            try:
                contents = await asyncio.to_thread(self._read)
            except InputError:
                contents = None
            if contents == before and contents != tried:
                tried = contents
                await asyncio.to_thread(self._load, contents)
            before = contents

    def _load(self, contents: list[bytes] | None) -> None:
        try:
            self.value = self._parse(*(contents or self._read()))
            log.info("reloaded %s", " and ".join(self._paths))
        except InputError as error:
            log.error("keeping what was loaded before: %s", error)

    def _read(self) -> list[bytes]:
        return [read_whole(path, 1 << 24) for path in self._paths]
