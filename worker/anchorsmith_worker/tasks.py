"""The Celery tasks: one a stage, each carrying a job's name and a unit's index."""

import logging
from pathlib import Path

from celery import Celery
from redis import RedisError

from anchorsmith import v1
from anchorsmith.errors import AnchorsmithError, Reason, ServiceError
from anchorsmith.server.jobs.attempts import Attempts, UnitOutput
from anchorsmith.server.jobs.connection import Database
from anchorsmith.server.jobs.queue import celery_app, publish
from anchorsmith.server.jobs.unit import Attempt, Unit, task_name
from anchorsmith.server.settings import Settings
from anchorsmith_worker.context import UnitContext
from anchorsmith_worker.heartbeat import heartbeat
from anchorsmith_worker.lease import holding
from anchorsmith_worker.stages import STAGES

log = logging.getLogger(__name__)


def worker_app(settings: Settings) -> Celery:
    app = celery_app(settings.redis_url)
    # The lease enforces a unit's limit. This one is for a process too stuck to run that thread.
    app.conf.task_time_limit = settings.unit_seconds * len(STAGES) + 10
    if settings.heartbeat_file:
        app.steps["consumer"].add(heartbeat(Path(settings.heartbeat_file)))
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
        self._database = Database(settings.redis_url)
        self._attempts = Attempts(self._database)

    def run(self, unit: Unit) -> None:
        """Whoever ends a stage goes on with the next one's first unit, and saves it the queue. It
        also keeps any unit that it cannot publish, as when Redis is full."""
        mine, others = [unit], list[Unit]()
        try:
            while mine:
                attempt, released = self._attempts.start(mine.pop(), self._settings.lease_seconds)
                mine += publish(self._app, others + released)
                following = self._attempt(attempt) if attempt else []
                mine, others = mine + following[:1], following[1:]
        except RedisError as error:
            log.warning(
                "lost Redis; the sweeper will queue the work again: %s",
                error,
                extra={"job": unit.job},
            )

    def _attempt(self, attempt: Attempt) -> list[Unit]:
        """Returns the first units of the next stage, if this attempt ended its own."""
        about, stage = {"job": attempt.unit.job}, v1.Progress.Stage.Name(attempt.unit.stage).lower()
        try:
            with holding(attempt, self._attempts, self._settings):
                output = STAGES[attempt.unit.stage](
                    UnitContext(attempt, self._database, self._settings)
                )
        except AnchorsmithError as error:
            log.info("%s failed: %s", stage, error, extra=about)
            self._attempts.fail(attempt, error)
        except RedisError:
            raise
        except Exception as error:
            log.exception("%s crashed", stage, extra=about)
            cause = f"{stage} hit {type(error).__name__}: {error}"
            self._attempts.fail(attempt, ServiceError(Reason.WORK_FAILED, cause))
        else:
            if isinstance(output, UnitOutput):
                return self._attempts.finish(attempt, output)
            self._attempts.succeed(attempt, output)
            log.info("done from the cache" if output.cache_hit else "done", extra=about)
        return []
