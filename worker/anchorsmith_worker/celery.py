"""The Celery app, set up from the environment. `celery -A anchorsmith_worker` finds it here."""

from anchorsmith.environment import load
from anchorsmith.jobstore.broker import celery_app
from anchorsmith.jobstore.database import open_database
from anchorsmith.jobstore.ledger import Ledger
from anchorsmith.settings import Settings

settings = load(Settings)
database = open_database(settings)
app = celery_app(database.primary)
ledger = Ledger(database, app)

app.conf.update(
    imports=["anchorsmith_worker.tasks", "anchorsmith_worker.heartbeat"],
    worker_concurrency=settings.concurrency,
    # Together these keep a busy worker from holding messages that an idle one could run.
    task_acks_late=True,
    worker_prefetch_multiplier=1,
    worker_enable_prefetch_count_reduction=False,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    # A soft limit would raise inside a reader, which could take it for a fault of one file.
    task_time_limit=settings.unit_seconds,
    task_acks_on_timeout=False,
    task_retry_on_worker_lost=True,
    worker_lost_wait=1,
)
