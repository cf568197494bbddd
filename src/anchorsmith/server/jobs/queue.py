"""The Celery queue. A message only wakes a worker, which then asks the job store for a unit."""

import logging
from queue import Empty
from typing import Any, Literal

import msgspec
from celery import Celery
from kombu import Connection
from kombu.exceptions import OperationalError
from kombu.transport import redis as transport
from kombu.utils.json import dumps
from redis import RedisError

from anchorsmith.server.jobs.database import PREFIX
from anchorsmith.server.jobs.primary import Primary

QUEUE, TASK = "wake", "anchorsmith.work"
PUSH = "redis.call('DEL', ARGV[1] .. ':nothing') redis.call('LPUSH', ARGV[1], ARGV[2])"
"""A full Redis lets a script go on once it has deleted, so accepted jobs still wake workers."""

log = logging.getLogger(__name__)


class _Headers(msgspec.Struct):
    task: Literal["anchorsmith.work"]
    id: str


class _Properties(msgspec.Struct):
    delivery_tag: str
    delivery_info: dict[str, str]
    body_encoding: Literal["base64"]


class _Message(msgspec.Struct):
    body: bytes
    headers: _Headers
    properties: _Properties


class _Channel(transport.Channel):
    """Connects as the job store does, so the two cannot be in different places."""

    primary: Primary
    from_transport_options = (*transport.Channel.from_transport_options, "primary")

    def _get_pool(self, asynchronous: bool = False) -> Any:
        self.connection_class = self.primary.connection_class
        # For a consumer, kombu derives a class that tells it when the connection is lost.
        theirs = self._connparams(asynchronous)  # type: ignore[attr-defined]
        return self.primary.pool(theirs["connection_class"])

    def _put(self, queue: str, message: Any, **_: Any) -> None:
        with self.conn_or_acquire() as client:
            client.eval(PUSH, 0, PREFIX + queue, dumps(message))

    def _queue_bind(self, *_: Any) -> None:
        """Messages go straight to the one queue, and a full Redis would refuse this record."""

    def _brpop_read(self, **options: Any) -> Any:
        try:
            return super()._brpop_read(**options)  # type: ignore[misc]
        except ValueError:
            log.warning("dropped a malformed message from the queue")
            raise Empty from None


class _Transport(transport.Transport):
    Channel = _Channel

    def _deliver(self, message: Any, queue: str | None) -> None:
        """One that failed later would never be acknowledged, and would cost a process for good."""
        body = msgspec.convert(message, _Message).body
        msgspec.json.decode(body, type=tuple[list[Any], dict[str, Any], dict[str, Any]])
        super()._deliver(message, queue)


class _Connection(Connection):
    def ensure_connection(self, *arguments: Any, **options: Any) -> Any:
        """The pause between attempts would grow to half a minute."""
        pauses: Any = {"interval_start": 1, "interval_step": 1, "interval_max": 2}
        return super().ensure_connection(*arguments, **options | pauses)


def celery_app(primary: Primary) -> Celery:
    app = Celery("anchorsmith", set_as_current=False)
    app.conf.update(
        # Unlike `broker_url`, these two do not yield to another program's CELERY_BROKER_URL.
        broker_read_url="redis://primary",
        broker_write_url="redis://primary",
        broker_transport=f"{__name__}:_Transport",
        broker_transport_options={
            "primary": primary,
            "global_keyprefix": PREFIX,
            # How soon a worker notices that its wait for a message has gone silent.
            "health_check_interval": primary.timeout_seconds / 2,
            # Leases redeliver. Celery's own record is a write that a full Redis refuses.
            "ack_emulation": False,
        },
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        accept_content=["json"],
        result_accept_content=["json"],
        task_serializer="json",
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        # Together these keep a busy worker from holding messages that an idle one could run.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_enable_prefetch_count_reduction=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_remote_control=False,
    )
    app.amqp.Connection = _Connection
    return app


def wake(app: Celery, workers: int) -> bool:
    """Whether it could. If not, nothing is lost: the sweeper wakes them later."""
    try:
        for _ in range(workers):
            app.send_task(TASK, ignore_result=True)
    except (OperationalError, RedisError) as error:
        log.warning("could not wake a worker: %s", error)
        return False
    return True
