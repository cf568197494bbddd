"""Keeps an attempt's lease while it works, and ends work that nobody wants any more."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from redis import RedisError

from anchorsmith.errors import Reason, ServiceError
from anchorsmith.server.jobs.attempts import Attempts
from anchorsmith.server.jobs.unit import Attempt
from anchorsmith.server.settings import Settings

LONGEST_PAUSE_SECONDS = 0.75

log = logging.getLogger(__name__)


@contextmanager
def holding(attempt: Attempt, attempts: Attempts, settings: Settings) -> Iterator[None]:
    done = threading.Event()
    threading.Thread(target=_keep, args=(attempt, attempts, settings, done), daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _keep(attempt: Attempt, attempts: Attempts, settings: Settings, done: threading.Event) -> None:
    deadline = time.monotonic() + settings.unit_seconds
    pause = min(settings.lease_seconds / 4, LONGEST_PAUSE_SECONDS)
    held = True
    while held and not done.wait(pause):
        with suppress(RedisError):
            if time.monotonic() > deadline:
                cause = f"a unit of work ran past its limit of {settings.unit_seconds:g} s"
                attempts.fail(attempt, ServiceError(Reason.WORK_FAILED, cause))
            held = attempts.renew(attempt)
    if not done.wait(pause / 2):
        # Nothing gentler stops a parser or a kernel. Celery forks a warm replacement.
        about = {"job": attempt.unit.job}
        log.warning("abandoning a unit that was cancelled, timed out or taken over", extra=about)
        os._exit(1)
