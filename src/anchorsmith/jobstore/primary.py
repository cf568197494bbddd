"""Connections that follow Redis's primary. The job store and Celery's queue both use these.

A timeout, an answer from a replica, or a new address from Sentinel casts doubt on every connection
that this process and its forks have, and each is replaced before its next use. So a failover costs
one wait.
"""

import ctypes
import mmap
import time
from collections.abc import Iterable
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from anchorsmith.jobstore.address import parse

LOOK_UP_SECONDS = 1.0
SENTINEL_SECONDS = 0.5
PIECE_BYTES = 1 << 20
DEMOTED = ("UNBLOCKED force", "MASTERDOWN", "-READONLY")
"""In errors from a server that has become a replica, beside `ReadOnlyError`."""


class Primary:
    def __init__(self, url: str) -> None:
        address = parse(url)
        self.timeout_seconds: float = address.options["socket_timeout"]
        self.db: int = address.options.get("db", 0)
        self.generation = ctypes.c_uint64.from_buffer(mmap.mmap(-1, 8))
        """Connections of an earlier one are in doubt. Forks share this memory."""
        self.location: tuple[str, int] | None = None
        """As Sentinel last gave it."""
        self.connection_class = type(
            "Connection", (_Following, address.connection_class), {"primary": self}
        )
        self._options = address.options
        self._name = address.primary_name
        self._look_up_at = 0.0
        quick: Any = dict.fromkeys(("socket_timeout", "socket_connect_timeout"), SENTINEL_SECONDS)
        self._sentinels = [
            redis.Redis.from_pool(redis.ConnectionPool(address.connection_class, **each | quick))
            for each in address.sentinels
        ]

    def pool(self, **changes: Any) -> redis.ConnectionPool:
        # The one retry replaces a connection that is broken or in doubt.
        usual: Any = {"connection_class": self.connection_class, "retry": Retry(NoBackoff(), 1)}
        return redis.ConnectionPool(**usual | self._options | changes)

    def doubt(self) -> None:
        """Has every open connection replaced before its next use."""
        self.generation.value += 1

    def look_up(self) -> None:
        """Asks the Sentinels where the primary is, at most once a second.

        While none answers, the primary is taken to be where it was.
        """
        if not self._sentinels or (self.location and time.monotonic() < self._look_up_at):
            return
        self._look_up_at = time.monotonic() + LOOK_UP_SECONDS
        problem: object = f"none knows a primary called {self._name}"
        for sentinel in self._sentinels:
            try:
                found = sentinel.execute_command("SENTINEL", "GET-MASTER-ADDR-BY-NAME", self._name)
            except redis.RedisError as error:
                problem = error
                continue
            if found:
                # The one that answered is asked first from now on.
                self._sentinels = sorted(self._sentinels, key=lambda each: each is not sentinel)
                host, port = found
                location = host.decode(), int(port)
                if location != self.location:
                    self.location = location
                    self.doubt()
                return
        if not self.location:
            raise redis.ConnectionError(f"no Sentinel gave the primary's address: {problem}")
        self._look_up_at = time.monotonic() + 10 * LOOK_UP_SECONDS


class _Following(redis.connection.AbstractConnection):
    """Mixed into redis-py's class of connection for the URL's scheme."""

    primary: Primary
    _generation = 0

    def _connect(self) -> Any:
        self.primary.look_up()
        self._generation = self.primary.generation.value
        if self.primary.location:
            self.host, self.port = self.primary.location
        return super()._connect()  # type: ignore[safe-super, no-untyped-call]

    def send_packed_command(self, command: Iterable[bytes], check_health: bool = True) -> None:
        self.primary.look_up()
        if self._sock and self._generation != self.primary.generation.value:
            self.disconnect()
            raise redis.ConnectionError("Redis's primary may have moved")
        # The timeout is for each piece, so a large value may take as long as it needs.
        pieces = (
            memoryview(item)[start : start + PIECE_BYTES]
            for item in command
            for start in range(0, len(item), PIECE_BYTES)
        )
        super().send_packed_command(pieces, check_health)  # type: ignore[no-untyped-call]

    def read_response(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().read_response(*arguments, **options)
        except redis.TimeoutError:
            self.primary.doubt()
            raise
        except redis.ResponseError as error:
            if isinstance(error, redis.ReadOnlyError) or any(w in str(error) for w in DEMOTED):
                self.primary.doubt()
                self.disconnect()  # type: ignore[no-untyped-call]
                raise redis.ConnectionError("this Redis is a replica, not the primary") from None
            raise
