"""The Celery tasks: one a stage, each carrying a job's name and a unit's index."""

import logging

from celery import Celery
from redis import RedisError

from anchorsmith import v1
from anchorsmith.errors import AnchorsmithError, Reason, ServiceError
from anchorsmith.jobs.queue import celery_app, publish
from anchorsmith.jobs.store import JobStore
from anchorsmith.jobs.unit import Attempt, Unit, task_name
from anchorsmith.settings import Settings
from anchorsmith.storage.locate import Locator
from anchorsmith.storage.roots import Roots
from anchorsmith_worker.lease import holding
from anchorsmith_worker.stages import STAGES, Work

log = logging.getLogger(__name__)


def worker_app(settings: Settings) -> Celery:
    app = celery_app(settings.redis_url)
    # The lease enforces a unit's limit. This one is for a process too stuck to run that thread.
    app.conf.task_time_limit = settings.unit_seconds * len(STAGES) + 10
    runner = _Runner(app, settings)

    def register(stage: int) -> None:
        @app.task(name=task_name(stage), shared=False)
        def run(job: str, index: int) -> None:
            runner.run(Unit(job, stage, index))

    for stage in STAGES:
        register(stage)
    return app


class _Runner:
    def __init__(self, app: Celery, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._store = JobStore(settings.redis_url)

    def run(self, unit: Unit) -> None:
        """Whoever ends a stage goes on with the next one's first unit, and saves it the queue."""
        units = [unit]
        try:
            while units:
                attempt, released = self._store.start(units[0], self._settings.lease_seconds)
                publish(self._app, units[1:] + released)
                units = self._attempt(attempt) if attempt else []
        except RedisError as error:
            log.warning("lost Redis during %s; the sweeper will queue it again: %s", unit, error)

    def _attempt(self, attempt: Attempt) -> list[Unit]:
        """Returns the first units of the next stage, if this attempt ended its own."""
        try:
            with holding(attempt, self._store, self._settings):
                locator = Locator(Roots(self._settings.root_list))
                output = STAGES[attempt.unit.stage](Work(attempt, self._store, locator))
        except AnchorsmithError as error:
            log.info("%s failed: %s", attempt.unit, error)
            self._store.fail(attempt, error)
        except RedisError:
            raise
        except Exception as error:
            log.exception("%s crashed", attempt.unit)
            cause = f"the worker hit {type(error).__name__}: {error}"
            self._store.fail(attempt, ServiceError(Reason.WORK_FAILED, cause))
        else:
            if not isinstance(output, v1.Job):
                return self._store.finish(attempt, output.scratch, output.next_units, output.score)
            self._store.succeed(attempt, output)
            log.info("%s succeeded", attempt.unit.job)
        return []
