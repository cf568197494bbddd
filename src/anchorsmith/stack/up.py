"""Starts the stack, keeps it alive and stops it."""

import csv
import fcntl
import io
import os
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

import redis

from anchorsmith.environment import PREFIX, load
from anchorsmith.errors import Reason, ServiceError, invalid
from anchorsmith.jobstore.database import Database
from anchorsmith.settings import Settings
from anchorsmith.stack import redis_server
from anchorsmith.stack.child import Child

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
READY_SECONDS = 120


def up(
    port: int, roots: Sequence[str], data_dir: Path, workers: int, on_ready: Callable[[str], None]
) -> None:
    """Runs until a signal stops it. `on_ready` gets the front's address."""
    host = load(Settings).host
    if _listens(host, port):
        raise invalid(f"port {port} is in use; choose another with --port")
    for number in STOP_SIGNALS:
        signal.signal(number, _stop)
    with ExitStack() as stack:
        children: list[Child] = []
        data_dir = _claim(stack, data_dir)
        # For the socket, whose path must be short, and for whatever a killed child leaves.
        private = stack.enter_context(tempfile.TemporaryDirectory(prefix="anchorsmith-"))

        def start(name: str, command: list[str], **settings: object) -> None:
            ours = {PREFIX + key.upper(): str(value) for key, value in settings.items()}
            child = Child(name, command, {**os.environ, **ours, "TMPDIR": private})
            children.append(child)
            stack.callback(child.stop)

        url = os.environ.get(f"{PREFIX}REDIS_URL")
        if url and not _answers(url):
            raise ServiceError(Reason.UNAVAILABLE, f"no Redis answers at {PREFIX}REDIS_URL")
        if not url:
            url = f"unix://{private}/redis.sock"
            start("Redis server", redis_server.command(data_dir, Path(private, "redis.sock")))
            _wait(lambda: _answers(url), children, f"see {data_dir / 'redis.log'}")

        python = [sys.executable, "-P", "-m"]
        shared = {"redis_url": url, "roots": _csv_row(roots)}
        start("worker", [*python, "anchorsmith_worker"], concurrency=workers, **shared)
        start(
            "short worker", [*python, "anchorsmith_worker"], concurrency=1, short_only=1, **shared
        )
        start("front", [*python, "anchorsmith_service"], port=port, **shared)
        _wait(lambda: _listens(host, port), children, "see the messages above")
        on_ready(f"{host}:{port}")
        while True:
            time.sleep(0.2)
            for child in children:
                child.revive()


def _stop(*_: object) -> None:
    """Unwinds `up`. Further signals are ignored, so that the clean-up runs to its end."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    sys.exit(0)


def _claim(stack: ExitStack, data_dir: Path) -> Path:
    """A folder that only this user can enter, and only this stack uses."""
    folder = data_dir.absolute() / "redis"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise invalid(f"another stack uses {data_dir}; choose another --data-dir") from None
    except OSError as error:
        raise invalid(f"cannot keep data in {data_dir}: {error.strerror}") from None
    return folder


def _wait(ready: Callable[[], bool], children: list[Child], advice: str) -> None:
    deadline = time.monotonic() + READY_SECONDS
    while not ready():
        failed = next((child for child in children if not child.alive), None)
        if failed or time.monotonic() > deadline:
            name = (failed or children[-1]).name
            raise ServiceError(Reason.UNAVAILABLE, f"the {name} did not start; {advice}")
        time.sleep(0.05)


def _answers(url: str) -> bool:
    try:
        with Database(Settings(redis_url=url)).redis as connection:
            return bool(connection.ping())
    except redis.RedisError:
        return False


def _listens(host: str, port: int) -> bool:
    try:
        with socket.create_connection((host, port), timeout=1):
            return True
    except OSError:
        return False


def _csv_row(values: Sequence[str]) -> str:
    row = io.StringIO()
    csv.writer(row, lineterminator="").writerow(values)
    return row.getvalue()
