"""Prometheus metrics at /metrics, and readiness at /ready and /healthz, over plain HTTP."""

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
from anchorsmith.jobstore.database import RELEASE, Database, key

CALL_SECONDS = Histogram("anchorsmith_call_seconds", "gRPC calls to this front", ["method", "code"])
END_STATES = ("SUCCEEDED", "FAILED", "CANCELLED")
BUCKET_POWERS = range(4, 25)
"""Jobs are counted by the power of two of their milliseconds: from 16 ms to over four hours."""


class _RedisCollector(Collector):
    """All but `redis_up` come from Redis, so every front reports the same: take their max."""

    def __init__(self, database: Database, is_up: Callable[[], bool]) -> None:
        self._database = database
        self._redis = database.redis
        self._is_up = is_up

    def collect(self) -> Iterator[Metric]:
        is_up = self._is_up()
        yield GaugeMetricFamily("anchorsmith_redis_up", "Whether Redis takes writes", is_up)
        if is_up:
            with suppress(RedisError):
                yield from self._work()
                yield from self._budgets()

    def _work(self) -> Iterator[Metric]:
        with self._redis.pipeline(transaction=False) as batch:
            batch.hgetall(key("counts"))
            batch.zcard(key(RELEASE, "claims"))
            batch.zcard(key("workers"))
            batch.zrange(key(RELEASE, "waiting"), 0, 0, withscores=True)
            batch.time()
            batch.info("memory")
            counts, running, workers, oldest, (seconds, microseconds), memory = batch.execute()

        def count(name: str) -> int:
            return int(counts.get(name.encode(), 0))

        waited = 0
        for _, since_ms in oldest:
            waited = seconds + microseconds / 1e6 - since_ms / 1000
        active_jobs = count("created") - sum(map(count, END_STATES))
        kept_bytes = count("old_objects_bytes") + count("new_objects_bytes")
        for name, meaning, value in (
            ("pending_units", "Units of work, queued plus running", count("pending_units")),
            ("running_units", "Units of work that a worker has claimed", running),
            ("oldest_waiting_seconds", "How long the oldest ready unit has waited", waited),
            ("live_workers", "Healthy workers that were heard from in the last 7 s", workers),
            ("active_jobs", "Jobs queued or running", active_jobs),
            ("redis_bytes", "Memory that Redis uses", memory["used_memory"]),
            ("kept_boxes_bytes", "What is kept of object stores", kept_bytes),
        ):
            yield GaugeMetricFamily(f"anchorsmith_{name}", meaning, value)
        yield CounterMetricFamily("anchorsmith_retries", "Units tried again", count("retries"))
        yield CounterMetricFamily("anchorsmith_cache_hits", "Cached jobs", count("cache_hits"))
        ended = CounterMetricFamily("anchorsmith_jobs", "Jobs that ended", labels=["state"])
        for state in END_STATES:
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

    def _budgets(self) -> Iterable[Metric]:
        labels = ["project"]
        held = GaugeMetricFamily("anchorsmith_project_bytes", "What it holds", labels=labels)
        budget = GaugeMetricFamily("anchorsmith_project_budget_bytes", "Its budget", labels=labels)
        limits = self._database.limits()
        for usage_key in set(self._redis.scan_iter(key("usage", "*"), count=10_000)):
            name = usage_key.decode().rpartition("/")[2]
            usage = self._database.step("usage", project=f"projects/{name}", limits=limits)
            for gauge, value in zip((held, budget), usage, strict=True):
                gauge.add_metric([name], value)
        return held, budget


class _QuietHandler(WSGIRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass


def serve_metrics(
    database: Database, is_up: Callable[[], bool], is_stopping: Callable[[], bool]
) -> None:
    REGISTRY.register(_RedisCollector(database, is_up))
    metrics = make_wsgi_app()

    def app(request: dict[str, Any], respond: Any) -> Any:
        path = request["PATH_INFO"]
        if path == "/metrics":
            return metrics(request, respond)
        if path not in ("/ready", "/healthz"):
            respond("404 Not Found", [])
        elif is_up() and not is_stopping():
            respond("200 OK", [])
        else:
            respond("503 Service Unavailable", [])
        return []

    host = database.settings.host
    port = database.settings.metrics_port
    try:
        server = make_server(host, port, app, ThreadingWSGIServer, _QuietHandler)
    except OSError as error:
        raise invalid(f"cannot serve metrics on {host}:{port}: {error.strerror}") from None
    threading.Thread(target=server.serve_forever, daemon=True).start()
