"""A worker's signs of life, while it is connected and consuming: in Redis, and in a file."""

import logging
from pathlib import Path
from typing import Any

from celery import Celery, bootsteps
from redis import RedisError

from anchorsmith.server.jobs.attempts import Attempts
from anchorsmith.server.jobs.database import Database
from anchorsmith.server.jobs.queue import wake
from anchorsmith.server.settings import Settings
from anchorsmith.spec import names
from anchorsmith.storage.roots import Roots

PERIOD_SECONDS = 2.0

log = logging.getLogger(__name__)


def heartbeat(app: Celery, database: Database, settings: Settings) -> type:
    attempts, roots, worker = Attempts(database), Roots(settings.root_list), names.new_id()

    class Heartbeat(bootsteps.StartStopStep):
        requires = ("celery.worker.consumer.tasks:Tasks",)
        timer: Any = None
        fault = ""

        def start(self, parent: Any) -> None:
            self.beat()
            self.timer = parent.timer.call_repeatedly(PERIOD_SECONDS, self.beat)

        def stop(self, parent: Any) -> None:
            if self.timer:
                self.timer.cancel()

        def beat(self) -> None:
            fault = roots.unmounted()
            try:
                wake(app, attempts.heartbeat(worker, is_healthy=not fault))
            except RedisError as error:
                fault = f"Redis is unavailable: {error}"
            if fault and fault != self.fault:
                log.warning("not healthy: %s", fault)
            self.fault = fault
            if settings.heartbeat_file and not fault:
                Path(settings.heartbeat_file).touch()

    return Heartbeat
