"""Celery's settings, and the few changes to kombu's Redis transport that the service needs."""

import logging
from contextlib import suppress
from functools import cached_property
from queue import Empty
from typing import Any, Literal

import msgspec
from celery import Celery
from kombu import Connection
from kombu.transport import redis as transport
from kombu.utils.json import dumps
from redis import ResponseError

from anchorsmith.jobstore.database import PREFIX, RELEASE
from anchorsmith.jobstore.primary import Primary

PUSH = "redis.call('DEL', ARGV[1] .. ':nothing') redis.call('LPUSH', ARGV[1], ARGV[2])"
"""A full Redis lets a script go on once it has deleted, so accepted jobs still get messages."""

log = logging.getLogger(__name__)


# These three describe what a well-formed Celery message has.
class _Headers(msgspec.Struct):
    task: str
    id: str


class _Properties(msgspec.Struct):
    delivery_tag: str
    delivery_info: dict[str, Any]
    body_encoding: Literal["base64"]


class _Message(msgspec.Struct):
    body: bytes
    headers: _Headers
    properties: _Properties


class _Channel(transport.Channel):
    primary: Primary
    from_transport_options = (*transport.Channel.from_transport_options, "primary")

    def _get_pool(self, asynchronous: bool = False) -> Any:
        """Connects as the job store does, so the two follow a failover together."""
        self.connection_class = self.primary.connection_class
        theirs = self._connparams(asynchronous)  # type: ignore[attr-defined]
        if not asynchronous:
            return self.primary.pool()
        # A consumer must hear of a lost connection. kombu derives a class that tells it.
        wanted = ("connection_class", "health_check_interval")
        return self.primary.pool(retry=None, **{name: theirs[name] for name in wanted})

    @cached_property
    def _sender(self) -> Any:
        return self._create_client()  # type: ignore[attr-defined]

    def _put(self, queue: str, message: Any, **_: Any) -> None:
        self._sender.eval(PUSH, 0, PREFIX + queue, dumps(message))

    def _size(self, queue: str) -> int:
        """kombu counts in a transaction, which a full Redis refuses."""
        return int(self._sender.llen(queue))

    def _queue_bind(self, *binding: Any) -> None:
        """A full Redis refuses to record a binding. Tasks and broadcasts arrive without one."""
        with suppress(ResponseError):
            super()._queue_bind(*binding)  # type: ignore[misc]

    @cached_property
    def subclient(self) -> Any:
        """The documented ACL allows channels by name, and Redis applies that to no pattern."""
        subscriber = self._create_client(asynchronous=True).pubsub()  # type: ignore[attr-defined]
        subscriber.psubscribe = subscriber.subscribe
        subscriber.punsubscribe = subscriber.unsubscribe
        return subscriber

    def _brpop_read(self, **options: Any) -> Any:
        try:
            return super()._brpop_read(**options)  # type: ignore[misc]
        except ValueError:
            log.warning("dropped a malformed message from the queue")
            raise Empty from None


class _Transport(transport.Transport):
    Channel = _Channel

    def _deliver(self, message: Any, queue: str | None) -> None:
        """Checks a task's message. A malformed one would stop the worker, or hold a process."""
        if queue and queue.startswith(RELEASE):
            body = msgspec.convert(message, _Message).body
            msgspec.json.decode(body, type=tuple[list[Any], dict[str, Any], dict[str, Any]])
        super()._deliver(message, queue)


class _Connection(Connection):
    def ensure_connection(self, *arguments: Any, **options: Any) -> Any:
        """The pause between attempts would grow to half a minute."""
        pauses: Any = {"interval_start": 1, "interval_step": 1, "interval_max": 2}
        return super().ensure_connection(*arguments, **options | pauses)

    def info(self) -> Any:
        """For `celery inspect stats`, whose reply is JSON and cannot hold the `Primary`."""
        return super().info() | {"transport_options": {}}


def celery_app(primary: Primary) -> Celery:
    app = Celery("anchorsmith", set_as_current=False)
    app.conf.update(
        # `primary` has the real address. Unlike `broker_url`, these two do not yield to another
        # program's CELERY_BROKER_URL.
        broker_read_url="redis://localhost",
        broker_write_url="redis://localhost",
        broker_transport=f"{__name__}:_Transport",
        broker_transport_options={
            "primary": primary,
            "global_keyprefix": PREFIX,
            "fanout_prefix": f"/{primary.db}.",
            "fanout_patterns": False,
            "priority_steps": [0],
            # How soon a worker notices that its wait for a message has gone silent.
            "health_check_interval": primary.timeout_seconds / 2,
            # The ledger redelivers. Celery's own record is a write that a full Redis refuses.
            "ack_emulation": False,
        },
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        accept_content=["json"],
        task_ignore_result=True,
        task_publish_retry=False,
    )
    app.amqp.Connection = _Connection
    return app
