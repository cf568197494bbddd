"""Finds lost work and queues it again. Every front runs one, and they do not collide."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from grpc_health.v1.health_pb2 import HealthCheckResponse
from redis import RedisError

from anchorsmith.jobstore.database import Database
from anchorsmith_service.jobs import JobStore
from anchorsmith_service.servicer import SERVICE

PERIOD_SECONDS = 0.5

log = logging.getLogger(__name__)


class Sweeper:
    """A sweep writes as a new job does, so health, /ready and `redis_up` all say if it worked."""

    def __init__(self, database: Database, store: JobStore, readiness: Any) -> None:
        self._database = database
        self._store = store
        self._readiness = readiness
        # Calls that wait for a silent Redis can fill the shared threads.
        self._thread = ThreadPoolExecutor(1)
        self.ready: bool | None = None

    async def run(self) -> None:
        while True:
            await asyncio.sleep(PERIOD_SECONDS)
            await self.sweep()

    async def sweep(self) -> None:
        try:
            await asyncio.wrap_future(self._thread.submit(self._sweep))
            ready = True
        except RedisError as error:
            if self.ready is not False:
                log.warning("Redis is unavailable: %s", error)
            ready = False
        if ready != self.ready:
            if ready and self.ready is False:
                log.info("Redis is available")
            self.ready = ready
            status = HealthCheckResponse.SERVING if ready else HealthCheckResponse.NOT_SERVING
            for service in ("", SERVICE):
                await self._readiness.set(service, status)

    def _sweep(self) -> None:
        self._database.count_replicas()
        self._store.sweep()
