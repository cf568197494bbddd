"""Runs a worker, configured by ANCHORSMITH_* environment variables."""

import os
import socket
import warnings

from celery import signals
from celery.exceptions import CPendingDeprecationWarning, SecurityWarning

from anchorsmith import logs
from anchorsmith.environment import load
from anchorsmith.errors import invalid, run_program
from anchorsmith.settings import Settings
from anchorsmith.storage.limits import Limits


def main() -> None:
    run_program(_work)


def _work() -> None:
    settings = load(Settings)
    load(Limits)
    logs.configure("worker", settings.log_format)
    if not settings.root_list:
        raise invalid("set ANCHORSMITH_ROOTS to the places that this worker may read")
    # Importing the app reads the settings and connects, so its errors belong in here.
    from anchorsmith_worker.celery import app

    signals.setup_logging.connect(_keep_our_logging)
    for kind in (SecurityWarning, CPendingDeprecationWarning):
        warnings.simplefilter("ignore", kind)
    role = "short" if settings.short_only else "worker"
    worker = app.Worker(
        hostname=f"{role}-{os.getpid()}@{socket.gethostname()}",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
    )
    worker.start()
    raise SystemExit(worker.exitcode)


def _keep_our_logging(**_: object) -> None:
    """Celery leaves logging alone when this signal has a receiver."""


if __name__ == "__main__":
    main()
