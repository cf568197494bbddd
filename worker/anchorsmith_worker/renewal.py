"""Renews a claim while its unit runs, and has Celery stop work that nobody wants any more."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

from anchorsmith_worker.claims import Claim, Claims

LONGEST_PAUSE_SECONDS = 0.5

log = logging.getLogger(__name__)


@contextmanager
def renewing(claim: Claim, claims: Claims, app: Celery) -> Iterator[None]:
    done = threading.Event()

    def keep_renewing() -> None:
        while not done.wait(min(claim.lease_ms / 4000, LONGEST_PAUSE_SECONDS)):
            with suppress(RedisError, OperationalError):
                # The short wait lets a unit that has just finished end by itself.
                if not claims.renew(claim) and not done.wait(0.1):
                    log.info("stopping a unit that is not needed", extra={"job": claim.unit.job})
                    # Nothing gentler stops a parser or a kernel. Celery forks a warm replacement.
                    app.control.terminate(claim.task_id, [claim.worker], signal="SIGKILL")

    threading.Thread(target=keep_renewing, daemon=True).start()
    try:
        yield
    finally:
        done.set()
