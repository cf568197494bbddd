"""Runs a worker, configured by ANCHORSMITH_* environment variables."""

import gc
import os
import warnings

from celery import signals
from celery.exceptions import CPendingDeprecationWarning, SecurityWarning

from anchorsmith.environment import load
from anchorsmith.errors import invalid, run_program
from anchorsmith.pipeline import stages
from anchorsmith.server import logs
from anchorsmith.server.jobs.database import open_database
from anchorsmith.server.settings import Settings
from anchorsmith.storage.limits import Limits
from anchorsmith_worker.tasks import worker_app


def main() -> None:
    run_program(_work)


def _work() -> None:
    settings = load(Settings)
    load(Limits)
    logs.configure("worker", settings.log_format)
    if not settings.root_list:
        raise invalid("set ANCHORSMITH_ROOTS to the places that this worker may read")
    app = worker_app(open_database(settings), settings)
    # The children are forked from here, so each starts with the kernels loaded.
    stages.warm_up()
    gc.freeze()
    signals.setup_logging.connect(_keep_our_logging)
    for kind in (SecurityWarning, CPendingDeprecationWarning):
        warnings.simplefilter("ignore", kind)
    worker = app.Worker(
        hostname=f"worker-{os.getpid()}@%h",
        # The spare one serves a project that would otherwise wait for the long units of others.
        concurrency=settings.concurrency + 1,
        quiet=True,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    worker.start()
    raise SystemExit(worker.exitcode)


def _keep_our_logging(**_: object) -> None:
    """Celery leaves logging alone when this signal has a receiver."""


if __name__ == "__main__":
    main()
