"""A supervised child process."""

import ctypes
import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

STOP_SECONDS = 8
LONGEST_PAUSE_SECONDS = 10
PR_SET_PDEATHSIG = 1

log = logging.getLogger(__name__)


class Child:
    """Runs in a process group of its own, so that its descendants can be ended with it."""

    def __init__(self, name: str, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self.name = name
        self._command = command
        self._environment = environment
        self._pause = 0.0
        self._restart_at: float | None = None
        self._start()

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def revive(self) -> None:
        """Restart it if it has died: at once, or after a growing pause if it keeps dying."""
        now = time.monotonic()
        if self._restart_at is None and not self.alive:
            log.warning("the %s exited with %s; restarting it", self.name, self.process.returncode)
            self._kill_group()
            self._pause = min(2 * self._pause + 0.1, LONGEST_PAUSE_SECONDS)
            if now - self._started > LONGEST_PAUSE_SECONDS:
                self._pause = 0
            self._restart_at = now + self._pause
        if self._restart_at is not None and now >= self._restart_at:
            self._restart_at = None
            self._start()

    def stop(self) -> None:
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(STOP_SECONDS)
        if self._restart_at is None:
            self._kill_group()
        self.process.wait()

    def _start(self) -> None:
        self._started = time.monotonic()
        self.process = subprocess.Popen(
            self._command,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            start_new_session=True,
            preexec_fn=_die_with_parent if sys.platform == "linux" else None,
        )

    def _kill_group(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)


def _die_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
