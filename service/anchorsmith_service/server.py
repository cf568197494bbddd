"""Assembles the gRPC server and its background tasks."""

import asyncio
import logging
import signal
import threading

import grpc
from grpc_health.v1 import health, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from anchorsmith.errors import invalid
from anchorsmith.jobstore.broker import celery_app
from anchorsmith.jobstore.database import open_database
from anchorsmith.jobstore.ledger import Ledger
from anchorsmith.settings import Settings
from anchorsmith.v1.service_pb2_grpc import add_AnchorServiceServicer_to_server
from anchorsmith_service import tls
from anchorsmith_service.access import Access
from anchorsmith_service.feeds import Feeds
from anchorsmith_service.gate import Gate
from anchorsmith_service.jobs import JobStore
from anchorsmith_service.metrics import serve_metrics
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
GRACE_SECONDS = 2
"""For calls under way. Watches are then cut, and clients resume them on another front."""

log = logging.getLogger(__name__)


async def serve(settings: Settings) -> None:
    access = Access(settings)
    certificate = tls.certificate(settings) if settings.tls_cert or settings.tls_key else None
    database = open_database(settings)
    jobs = JobStore(Ledger(database, celery_app(database.primary)))
    feeds = Feeds(jobs)
    readiness = health.aio.HealthServicer()
    sweeper = Sweeper(database, jobs, readiness)

    options = OPTIONS | {"grpc.max_receive_message_length": settings.max_request_bytes}
    server = grpc.aio.server(interceptors=[Gate(access)], options=list(options.items()))
    add_AnchorServiceServicer_to_server(Servicer(database, jobs, feeds, access), server)
    health_pb2_grpc.add_HealthServicer_to_server(readiness, server)
    names = [SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflection.enable_server_reflection(names, server)

    stopping = asyncio.Event()
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stopping.set)
    await sweeper.sweep()
    address = _bind(server, settings, tls.credentials(certificate) if certificate else None)
    if settings.metrics_port:
        serve_metrics(database, lambda: bool(sweeper.ready), stopping.is_set)
    await server.start()
    log.info("listening on %s", address)

    threading.Thread(target=feeds.listen, args=(database, loop), daemon=True).start()
    async with asyncio.TaskGroup() as group:
        periodic = (sweeper, access.tokens, certificate)
        tasks = [group.create_task(each.run()) for each in periodic if each]
        await stopping.wait()
        log.info("draining")
        await readiness.enter_graceful_shutdown()
        await server.stop(GRACE_SECONDS)
        for task in tasks:
            task.cancel()


def _bind(
    server: grpc.aio.Server, settings: Settings, credentials: grpc.ServerCredentials | None
) -> str:
    """Returns the address that is listened on, in words for the log."""
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    address = f"{host}:{settings.port}"
    try:
        if not credentials:
            return f"{host}:{server.add_insecure_port(address)}"
        return f"{host}:{server.add_secure_port(address, credentials)} with TLS"
    except RuntimeError:
        raise invalid(f"cannot listen on {address}: is the port in use?") from None
