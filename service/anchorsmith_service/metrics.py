"""Prometheus metrics at /metrics, and readiness at /ready, over plain HTTP."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, make_server

from prometheus_client import REGISTRY, Histogram, make_wsgi_app
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.exposition import ThreadingWSGIServer
from prometheus_client.registry import Collector
from redis import RedisError

from anchorsmith.errors import invalid
from anchorsmith.server.jobs.database import RELEASE, Database, key

CALL_SECONDS = Histogram("anchorsmith_call_seconds", "gRPC calls to this front", ["method", "code"])
ENDS = ("SUCCEEDED", "FAILED", "CANCELLED")
BUCKET_POWERS = range(4, 25)
"""Jobs are counted by the power of two of their milliseconds: from 16 ms to over four hours."""


class _Stored(Collector):
    """All but `redis_up` come from Redis, so every front reports the same: take their max."""

    def __init__(self, database: Database, is_up: Callable[[], bool]) -> None:
        self._redis, self._is_up = database.redis, is_up

    def collect(self) -> Iterator[Metric]:
        is_up = self._is_up()
        yield GaugeMetricFamily("anchorsmith_redis_up", "Whether Redis takes writes", is_up)
        if is_up:
            with suppress(RedisError):
                yield from self._from_redis()

    def _from_redis(self) -> Iterator[Metric]:
        with self._redis.pipeline(transaction=False) as batch:
            batch.hgetall(key("counts")).zcard(key(RELEASE, "claims")).zcard(key("workers"))
            batch.zrange(key(RELEASE, "waiting"), 0, 0, withscores=True).time().info("memory")
            stored, running, workers, oldest, (seconds, microseconds), memory = batch.execute()

        def count(name: str) -> int:
            return int(stored.get(name.encode(), 0))

        waited = seconds + microseconds / 1e6 - oldest[0][1] / 1000 if oldest else 0
        gauges = {
            "pending_units": ("Units of work, queued plus running", count("pending_units")),
            "running_units": ("Units of work that a worker has claimed", running),
            "oldest_waiting_seconds": ("How long the oldest ready unit has waited", waited),
            "live_workers": ("Healthy workers that were heard from in the last 7 s", workers),
            "active_jobs": ("Jobs queued or running", count("created") - sum(map(count, ENDS))),
            "redis_bytes": ("Memory that Redis uses", memory["used_memory"]),
            "kept_boxes_bytes": (
                "What is kept of object stores",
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

        by_power = [count(f"job_ms_to_power_{power}") for power in range(64)]
        buckets = [(str(2**n / 1000), float(sum(by_power[: n + 1]))) for n in BUCKET_POWERS]
        yield HistogramMetricFamily(
            "anchorsmith_job_seconds",
            "From a job's creation to its end",
            [*buckets, ("+Inf", sum(by_power))],
            count("job_ms") / 1000,
        )


class _Quiet(WSGIRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass


def serve_metrics(
    host: str,
    port: int,
    database: Database,
    is_up: Callable[[], bool],
    is_stopping: Callable[[], bool],
) -> None:
    REGISTRY.register(_Stored(database, is_up))
    metrics = make_wsgi_app()

    def app(request: dict[str, Any], respond: Any) -> Iterable[bytes]:
        if request["PATH_INFO"] != "/ready":
            return metrics(request, respond)  # type: ignore[no-any-return]
        respond("200 OK" if is_up() and not is_stopping() else "503 Service Unavailable", [])
        return []

    try:
        server = make_server(host, port, app, ThreadingWSGIServer, _Quiet)
    except OSError as error:
        raise invalid(f"cannot serve metrics on {host}:{port}: {error.strerror}") from None
    threading.Thread(target=server.serve_forever, daemon=True).start()
