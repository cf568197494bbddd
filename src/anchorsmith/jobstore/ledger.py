"""Runs the steps that touch the ledger (`lua/ledger.lua`), and hands Celery the units they send.

Celery on Redis cannot tell soon that a worker has died, and it can lose a message. So the ledger
records each unit that was sent, and the worker that takes one claims it and keeps renewing the
claim. Fronts and workers call `recover` regularly. It sends a unit again when its claim has lapsed,
or when its queue holds fewer messages than were sent. A unit that is done twice does no harm, since
the first to finish wins. After five attempts the job fails.
"""

import hashlib
import json
import logging
from dataclasses import asdict
from functools import cache
from typing import Any

from celery import Celery
from kombu import Queue
from kombu.exceptions import OperationalError
from redis import RedisError

from anchorsmith import v1
from anchorsmith.jobstore import records
from anchorsmith.jobstore.database import RELEASE, Database, key
from anchorsmith.jobstore.routing import Fleet, Route, needs_of, read_fleet
from anchorsmith.jobstore.unit import Unit, task_name
from anchorsmith.spec import names

log = logging.getLogger(__name__)


class Ledger:
    def __init__(self, database: Database, app: Celery) -> None:
        self.database = database
        self._app = app

    def step(self, step: str, /, **arguments: object) -> Any:
        """Runs a step, does what its outbox asks, and returns its reply."""
        reply, messages, warnings, ended = self.database.step_with_outbox(step, arguments)
        for unit, queue in messages:
            self._publish(Unit.parse(unit), queue.decode())
        for job, text in warnings:
            log.warning("%s", text.decode(), extra={"job": job.decode()})
        for job in ended:
            records.log_end(self.database, job.decode())
        return reply

    def recover(self) -> None:
        """Sends lost units again, and gives unfinished jobs new routes when that is due."""
        self.step("recover")
        fleet = read_fleet(self.database)
        fingerprint = hashlib.sha256(repr(fleet).encode()).hexdigest()
        if self.step("begin_review", fleet=fingerprint):
            self._review(fleet)

    def _review(self, fleet: Fleet) -> None:
        """Routes every unfinished job again, for the workers that are alive now.

        Another release's jobs are taken over once only this release has workers.
        """
        redis = self.database.redis
        takes_over = bool(fleet.live) and not fleet.has_other_release
        own_jobs = {Unit.parse(unit).job for unit in redis.hkeys(key(RELEASE, "entries"))}
        jobs = set(own_jobs)
        if takes_over:
            for project in redis.scan_iter(key("active", "*"), count=10_000):
                jobs.update(job.decode() for job in redis.smembers(project))
        with redis.pipeline(transaction=False) as batch:
            for job in jobs:
                batch.hmget(key("job", job), "stray_since", "needs", "home", "pool", "obstacle")
            stored = batch.execute()

        for job, fields in zip(jobs, stored, strict=True):
            was_stray, needs, home, pool, obstacle = ((field or b"").decode() for field in fields)
            before = Route(needs or self._needs(job), home, pool, obstacle)
            route = fleet.route(before)
            is_stray = bool(route.obstacle) and fleet.is_stray(route)
            if route != before or is_stray or was_stray or job not in own_jobs:
                self.step(
                    "reroute",
                    job=job,
                    route=asdict(route),
                    is_stray=int(is_stray),
                    takes_over=int(takes_over),
                )

    def _needs(self, job: str) -> str:
        """For a job of a release that recorded no route."""
        created, roots = self.database.redis.hmget(key("job", job), "created", "roots")
        return needs_of(v1.Job.FromString(created or b""), json.loads(roots or "null"))

    def _publish(self, unit: Unit, queue: str) -> None:
        """The task's id names the job, since a trace or an error report shows no arguments."""
        try:
            self._app.send_task(
                task_name(unit.stage),
                kwargs={"job": unit.job, "index": unit.index, "round": unit.round},
                task_id=f"{unit.job}:{unit.stage}:{unit.index}:{names.new_id()[-8:]}",
                queue=celery_queue(queue),
                ignore_result=True,
            )
        except (OperationalError, RedisError) as error:
            log.warning("a unit will be sent later: %s", error, extra={"job": unit.job})


@cache
def celery_queue(name: str) -> Any:
    """Messages go straight to it, so Redis needs no record of a binding."""
    return Queue(name, no_declare=True)
