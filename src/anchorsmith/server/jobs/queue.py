"""The Celery queue. Messages only wake workers: the job store alone knows what is left to do."""

import logging
from typing import Any

import msgspec
from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

from anchorsmith.server.jobs.connection import PREFIX
from anchorsmith.server.jobs.unit import Unit, task_name

QUEUE = "queue"

log = logging.getLogger(__name__)


class _Headers(msgspec.Struct):
    id: str = ""


class _Message(msgspec.Struct):
    headers: _Headers


def celery_app(redis_url: str) -> Celery:
    broker = redis_url.replace("unix://", "redis+socket://", 1)
    if broker.startswith("rediss://") and "ssl_cert_reqs" not in broker:
        # Unlike redis-py, Celery does not check the server's certificate unless it is told to.
        broker += ("&" if "?" in broker else "?") + "ssl_cert_reqs=required"
    app = Celery("anchorsmith", set_as_current=False)
    app.conf.update(
        # Unlike `broker_url`, these two do not yield to another program's CELERY_BROKER_URL.
        broker_read_url=broker,
        broker_write_url=broker,
        broker_transport_options={
            "global_keyprefix": PREFIX,
            "socket_connect_timeout": 3,
            # The sweeper redelivers. Celery's own record is a write that a full Redis refuses.
            "ack_emulation": False,
        },
        broker_connection_max_retries=None,
        accept_content=["json"],
        result_accept_content=["json"],
        task_serializer="json",
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry_policy={"max_retries": 1},
        # Together these keep a busy worker from holding messages that an idle one could run.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_remote_control=False,
    )
    return app


def publish(app: Celery, units: list[Unit]) -> list[Unit]:
    """Returns those that it could not. Nothing is lost: the sweeper publishes them later."""
    for place, unit in enumerate(units):
        try:
            arguments = unit.job, unit.index
            app.send_task(task_name(unit.stage), arguments, task_id=str(unit), ignore_result=True)
        except (OperationalError, RedisError) as error:
            log.warning("could not publish a task: %s", error, extra={"job": unit.job})
            return units[place:]
    return []


def without_message(redis: Any, units: list[Unit]) -> list[Unit]:
    if not units:
        return []
    messages = redis.lrange(PREFIX + QUEUE, 0, -1)
    queued = {msgspec.json.decode(message, type=_Message).headers.id for message in messages}
    return [unit for unit in units if str(unit) not in queued]
