"""The Celery task: woken by a message, a process takes units for as long as there are any."""

import logging
import time

from celery import Celery
from redis import RedisError

from anchorsmith import v1
from anchorsmith.errors import AnchorsmithError, InputError, Reason, ServiceError
from anchorsmith.server.jobs.attempts import Attempts, UnitOutput
from anchorsmith.server.jobs.database import Database
from anchorsmith.server.jobs.queue import TASK, celery_app, wake
from anchorsmith.server.jobs.unit import Attempt
from anchorsmith.server.settings import Settings
from anchorsmith.storage.roots import Roots
from anchorsmith_worker.context import UnitContext
from anchorsmith_worker.heartbeat import heartbeat
from anchorsmith_worker.lease import holding
from anchorsmith_worker.slots import Slots
from anchorsmith_worker.stages import STAGES

TASK_SECONDS = 1.0
"""After this a task takes no further unit and leaves a message, so that its worker can stop."""

log = logging.getLogger(__name__)


def worker_app(database: Database, settings: Settings) -> Celery:
    app = celery_app(database.primary)
    # The lease enforces a unit's limit. This one is for a process too stuck to run that thread.
    app.conf.task_time_limit = 2 * settings.unit_seconds + 10
    app.steps["consumer"].add(heartbeat(app, database, settings))
    runner = _Runner(app, database, settings)

    @app.task(name=TASK, shared=False)
    def work() -> None:
        try:
            runner.work()
        except RedisError as error:
            log.warning("lost Redis; the sweeper will queue the work again: %s", error)

    return app


class _Runner:
    def __init__(self, app: Celery, database: Database, settings: Settings) -> None:
        self._app, self._database, self._settings = app, database, settings
        self._attempts, self._slots = Attempts(database), Slots(settings.concurrency)
        self._roots = Roots(settings.root_list)

    def work(self) -> None:
        """It goes on past its time if it cannot leave a message."""
        end, is_healthy = time.monotonic() + TASK_SECONDS, not self._roots.unmounted()
        while time.monotonic() < end or not wake(self._app, 1):
            with self._slots.claim() as has_slot:
                offer = self._attempts.take(self._settings.lease_seconds, is_healthy, not has_slot)
                wake(self._app, offer.wake_ups)
                if offer.attempt:
                    self._attempt(offer.attempt)
                    continue
            if not offer.has_more:
                return
            # Staying in the task leaves the messages to processes that can use them.
            self._attempts.wait_as_spare()

    def _attempt(self, attempt: Attempt) -> None:
        about, stage = {"job": attempt.unit.job}, v1.Progress.Stage.Name(attempt.unit.stage).lower()
        try:
            with holding(attempt, self._attempts, self._settings):
                output = STAGES[attempt.unit.stage](
                    UnitContext(attempt, self._database, self._settings)
                )
        except AnchorsmithError as error:
            log.info("%s failed: %s", stage, error, extra=about)
            if error.reason == Reason.NOT_FOUND and (fault := self._roots.unmounted()):
                error = InputError(error.reason, f"{error.message}; {fault}")
            self._attempts.fail(attempt, error)
        except RedisError:
            raise
        except Exception as error:
            log.exception("%s crashed", stage, extra=about)
            cause = f"{stage} hit {type(error).__name__}: {error}"
            self._attempts.fail(attempt, ServiceError(Reason.WORK_FAILED, cause))
        else:
            if isinstance(output, UnitOutput):
                self._attempts.finish(attempt, output)
            else:
                self._attempts.succeed(attempt, output)
                log.info("done from the cache" if output.cache_hit else "done", extra=about)
