"""A worker's heartbeat: it offers its roots, listens to their queues, and recovers lost work."""

import logging
import os
from pathlib import Path
from typing import Any

import msgspec
from celery import bootsteps
from redis import RedisError

from anchorsmith.jobstore.database import RELEASE
from anchorsmith.jobstore.ledger import celery_queue
from anchorsmith.jobstore.routing import Offer, pool_name, read_fleet
from anchorsmith.storage import paths
from anchorsmith.storage.roots import Roots
from anchorsmith_worker.celery import app, database, ledger, settings
from anchorsmith_worker.stages import STAGES

PERIOD_SECONDS = 2.0

log = logging.getLogger(__name__)


class Heartbeat(bootsteps.StartStopStep):
    """Runs only while the worker is connected and consuming."""

    requires = ("celery.worker.consumer.tasks:Tasks",)
    timer: Any = None
    fault = ""
    """Why the worker is not healthy, as it was last logged."""
    doublings = -1
    """How often the wait for a front's sweep had doubled at the last beat."""

    def start(self, parent: Any) -> None:
        self.beat(parent)
        self.timer = parent.timer.call_repeatedly(PERIOD_SECONDS, self.beat, (parent,))

    def stop(self, parent: Any) -> None:
        if self.timer:
            self.timer.cancel()

    def beat(self, consumer: Any) -> None:
        roots = Roots(settings.root_list)
        fault = roots.unmounted()
        # A front that cannot follow a link knows a root only as it was given.
        given = [os.path.abspath(root) for root in settings.root_list if not paths.bucket(root)]
        places = tuple(dict.fromkeys(roots.places + given))
        offer = Offer(RELEASE, places, not fault, settings.short_only)
        try:
            _listen(consumer, offer)
            self._announce(consumer.hostname, offer)
            # Fronts do this too, but they may be of another release.
            ledger.recover()
        except RedisError as error:
            fault = f"Redis is unavailable: {error}"
        if fault and fault != self.fault:
            log.warning("not healthy: %s", fault)
        self.fault = fault
        if settings.heartbeat_file and not fault:
            Path(settings.heartbeat_file).touch()

    def _announce(self, worker: str, offer: Offer) -> None:
        """Records the worker's offer, and reconnects if no front has swept this Redis lately.

        The address may then have moved to a new primary while the old one runs on. To spare a
        stack that has no front, the worker reconnects only each time that the wait has doubled.
        """
        text = msgspec.json.encode(offer)
        doublings = ledger.step(
            "heartbeat", worker=worker, offer=text, is_healthy=int(offer.is_healthy)
        )
        if doublings > self.doublings:
            database.primary.doubt()
        self.doublings = doublings


def _listen(consumer: Any, offer: Offer) -> None:
    """Has Celery consume just the queues of the worker's pools.

    An unhealthy worker leaves a pool to the healthy ones, if that pool has any.
    """
    pools = offer.pools()
    if not offer.is_healthy:
        for other in read_fleet(database).live:
            if other.is_healthy and not other.short_only:
                pools -= other.pools()
    kinds = [f"short:{stage}" for stage in STAGES]
    if not offer.short_only:
        kinds.append("long")
    wanted = {f"{RELEASE}:{kind}:{pool_name(pool)}" for pool in pools for kind in kinds}
    present = {queue.name for queue in consumer.task_consumer.queues}
    for name in wanted - present:
        consumer.app.amqp.queues.add(celery_queue(name))
        consumer.add_task_queue(name)
    for name in present - wanted:
        consumer.cancel_task_queue(name)


app.steps["consumer"].add(Heartbeat)
