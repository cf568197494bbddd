"""Prometheus metrics at /metrics, and readiness at /ready, over plain HTTP."""

import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, make_server

from prometheus_client import REGISTRY, Histogram, make_wsgi_app
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.exposition import ThreadingWSGIServer
from prometheus_client.registry import Collector
from redis import RedisError

from anchorsmith.errors import invalid
from anchorsmith.server.jobs.connection import Database, key

CALL_SECONDS = Histogram("anchorsmith_call_seconds", "gRPC calls to this front", ["method", "code"])
ENDS = ("SUCCEEDED", "FAILED", "CANCELLED")


class _Stored(Collector):
    """These come from Redis, so every front reports the same values: take their max."""

    def __init__(self, database: Database) -> None:
        self._redis = database.redis

    def collect(self) -> Iterator[Metric]:
        try:
            stored = self._redis.hgetall(key("counts"))
            running, memory = self._redis.zcard(key("running")), self._redis.info("memory")
        except RedisError:
            yield GaugeMetricFamily("anchorsmith_redis_up", "Whether Redis answers", 0)
            return

        def count(name: str) -> int:
            return int(stored.get(name.encode(), 0))

        gauges = {
            "redis_up": ("Whether Redis answers", 1),
            "pending_units": ("Units of work, queued plus running", count("pending_units")),
            "running_units": ("Units of work under a lease", running),
            "active_jobs": ("Jobs queued or running", count("created") - sum(map(count, ENDS))),
            "redis_bytes": ("Memory that Redis uses", memory["used_memory"]),
            "kept_boxes_bytes": (
                "What is kept of objects that were read",
                count("old_objects_bytes") + count("new_objects_bytes"),
            ),
        }
        for name, (meaning, value) in gauges.items():
            yield GaugeMetricFamily(f"anchorsmith_{name}", meaning, value)
        yield CounterMetricFamily("anchorsmith_retries", "Units tried again", count("retries"))
        yield CounterMetricFamily(
            "anchorsmith_cache_hits", "Jobs served from the cache", count("cache_hits")
        )
        ended = CounterMetricFamily("anchorsmith_jobs", "Jobs that ended", labels=["state"])
        for state in ENDS:
            ended.add_metric([state.lower()], count(state))
        yield ended


class _Quiet(WSGIRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass


def serve_metrics(host: str, port: int, database: Database, is_ready: Callable[[], bool]) -> None:
    REGISTRY.register(_Stored(database))
    metrics = make_wsgi_app()

    def app(request: dict[str, Any], respond: Any) -> Iterable[bytes]:
        if request["PATH_INFO"] != "/ready":
            return metrics(request, respond)  # type: ignore[no-any-return]
        respond("200 OK" if is_ready() else "503 Service Unavailable", [])
        return []

    try:
        server = make_server(host, port, app, ThreadingWSGIServer, _Quiet)
    except OSError as error:
        raise invalid(f"cannot serve metrics on {host}:{port}: {error.strerror}") from None
    threading.Thread(target=server.serve_forever, daemon=True).start()
