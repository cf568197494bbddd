"""Finds lost work and queues it again. Every front runs one, and they do not collide."""

import asyncio
import logging
from typing import Any

from celery import Celery
from grpc_health.v1.health_pb2 import HealthCheckResponse
from redis import RedisError

from anchorsmith.server.jobs.connection import Database
from anchorsmith.server.jobs.queue import publish, without_message
from anchorsmith.server.jobs.store import JobStore
from anchorsmith.server.settings import Settings
from anchorsmith_service.servicer import SERVICE

PERIOD_SECONDS = 0.5

log = logging.getLogger(__name__)


class Sweeper:
    """Its regular calls also show whether Redis is there, so it sets the front's health."""

    def __init__(
        self, database: Database, settings: Settings, queue: Celery, readiness: Any
    ) -> None:
        self._redis, self._store = database.redis, JobStore(database, settings)
        self._queue, self._readiness = queue, readiness
        self.ready: bool | None = None

    async def run(self) -> None:
        while True:
            await asyncio.sleep(PERIOD_SECONDS)
            await self.sweep()

    async def sweep(self) -> None:
        try:
            await asyncio.to_thread(self._republish)
            ready = True
        except RedisError as error:
            if self.ready is not False:
                log.warning("Redis is unavailable: %s", error)
            ready = False
        if ready != self.ready:
            self.ready = ready
            status = HealthCheckResponse.SERVING if ready else HealthCheckResponse.NOT_SERVING
            for service in ("", SERVICE):
                await self._readiness.set(service, status)

    def _republish(self) -> None:
        lost = without_message(self._redis, self._store.sweep())
        for unit in lost:
            log.info("queueing a unit again", extra={"job": unit.job})
        publish(self._queue, lost)
