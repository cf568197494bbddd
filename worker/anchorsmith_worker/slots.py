"""Which of a worker's processes may take any unit. There is one more process than slots."""

import fcntl
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager


class Slots:
    """Locks on the bytes of one file, so a process that is killed gives its slot back."""

    def __init__(self, count: int) -> None:
        self._count, self._file = count, tempfile.TemporaryFile()  # noqa: SIM115

    @contextmanager
    def claim(self) -> Iterator[bool]:
        """Whether there was a free one."""
        try:
            yield any(map(self._lock, range(self._count)))
        finally:
            fcntl.lockf(self._file, fcntl.LOCK_UN)

    def _lock(self, slot: int) -> bool:
        try:
            fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, slot)
        except (BlockingIOError, PermissionError):
            return False
        return True
