"""Assembles the gRPC server and its background tasks."""

import asyncio
import logging
import signal

import grpc
from grpc_health.v1 import health, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from anchorsmith.errors import invalid
from anchorsmith.jobs.queue import celery_app
from anchorsmith.jobs.store import JobStore
from anchorsmith.settings import Settings
from anchorsmith.storage.roots import Roots
from anchorsmith.v1.service_pb2_grpc import add_AnchorServiceServicer_to_server
from anchorsmith_service.feeds import Feeds
from anchorsmith_service.servicer import SERVICE, Servicer
from anchorsmith_service.sweeper import Sweeper

OPTIONS = {
    # By default a second server would silently share the port.
    "grpc.so_reuseport": 0,
    # The defaults cancel part of a burst of a few thousand streams.
    "grpc.server.max_pending_requests": 50_000,
    "grpc.server.max_pending_requests_hard_limit": 100_000,
    "grpc.http2.min_ping_interval_without_data_ms": 5000,
}
GRACE_SECONDS = 1

log = logging.getLogger(__name__)


async def serve(settings: Settings) -> None:
    store, queue = JobStore(settings.redis_url), celery_app(settings.redis_url)
    feeds = Feeds(store)
    roots = Roots(settings.root_list) if settings.root_list else None
    readiness = health.aio.HealthServicer()
    sweeper = Sweeper(store, queue, readiness)

    server = grpc.aio.server(options=list(OPTIONS.items()))
    add_AnchorServiceServicer_to_server(Servicer(store, queue, feeds, roots), server)
    health_pb2_grpc.add_HealthServicer_to_server(readiness, server)
    names = [SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflection.enable_server_reflection(names, server)

    stopping = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    await sweeper.sweep()
    address = _bind(server, settings)
    await server.start()
    log.info("listening on %s", address)
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(w) for w in (sweeper.run(), feeds.listen(settings.redis_url))]
        await stopping.wait()
        await readiness.enter_graceful_shutdown()
        await server.stop(GRACE_SECONDS)
        for task in tasks:
            task.cancel()


def _bind(server: grpc.aio.Server, settings: Settings) -> str:
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    try:
        return f"{host}:{server.add_insecure_port(f'{host}:{settings.port}')}"
    except RuntimeError:
        raise invalid(f"cannot listen on {host}:{settings.port}; is the port in use?") from None
