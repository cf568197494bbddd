"""What a worker does as it starts, whether by `anchorsmith-worker` or by `celery worker`."""

import gc

from celery import signals

from anchorsmith.pipeline import stages
from anchorsmith_worker.celery import app
from anchorsmith_worker.heartbeat import Heartbeat

app.steps["consumer"].add(Heartbeat)


@signals.worker_init.connect
def _load_kernels(**_: object) -> None:
    """The pool's processes are forked after this, so each starts with the kernels loaded."""
    stages.warm_up()
    gc.freeze()
