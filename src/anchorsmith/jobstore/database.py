"""Redis, and the script in `lua/` through which everything in it is changed."""

import base64
import hashlib
import time
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import redis

from anchorsmith import __version__
from anchorsmith.errors import invalid
from anchorsmith.jobstore.primary import Primary
from anchorsmith.settings import Settings

PREFIX = "anchorsmith:"
CHANGES = PREFIX + "changes"
"""The channel on which the name of a job is published when it changes."""
SCRIPTS = (
    "base usage uploads pins results objects history ledger jobs units outcomes workers sweep "
    "purge dispatch"
)
"""The files in `lua/`, in the order that they are joined. Each uses only those before it."""
RELEASE = __version__
"""Each release has its own queues and ledger, since a job's working data is private to it."""
FULL_AT = 0.75
"""Of Redis's `maxmemory`. The rest is for the jobs that were already accepted."""
MOST_LAG_SECONDS = 2
LOST_REPLICA_SECONDS = 5.0
"""How long a replica that is gone is still waited for. It may have become the primary."""


def key(*parts: str) -> str:
    return PREFIX + ":".join(parts)


def objects_scope(project: str) -> str:
    """How the fields begin that hold what this project has kept of object stores."""
    return base64.b64encode(hashlib.sha256(project.encode()).digest()[:12]).decode()


class EvictingRedisError(redis.RedisError):
    pass


class Database:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.primary = Primary(settings.redis_url)
        self.redis: Any = redis.Redis.from_pool(self.primary.pool())
        script = f"local RELEASE = {RELEASE!r}\n"
        for name in SCRIPTS.split():
            script += files(__package__).joinpath(f"lua/{name}.lua").read_text("utf-8")
        self._script = self.redis.register_script(script)
        # How many replicas to wait for, the id of their primary, and when they were counted.
        self._replicas = 0
        self._replicas_of = ""
        self._counted_at = 0.0

    def step(self, step: str, /, **arguments: object) -> Any:
        """Runs a step that leaves nothing in the outbox, and returns its reply."""
        reply, *_ = self.step_with_outbox(step, arguments)
        return reply

    def step_with_outbox(self, step: str, arguments: dict[str, object]) -> Any:
        """Returns the step's reply, followed by the three lists of the outbox.

        An argument that is a dict becomes a table, or nil if it is empty.
        """
        words: list[Any] = [step]
        for name, value in arguments.items():
            if isinstance(value, dict):
                for member, data in value.items():
                    words += f"{name}.{member}", data
            else:
                words += name, value
        return self.replicated(lambda client: self._script(args=words, client=client))

    def replicated(self, command: Callable[[Any], Any]) -> Any:
        """Returns the command's reply, once the counted replicas have all that it wrote or saw."""
        replicas = self._replicas
        if not replicas:
            return command(self.redis)
        with self.redis.pipeline(transaction=False) as batch:
            command(batch)
            # WAIT covers the writes up to this connection's last one.
            self._script(args=["mark"], client=batch)
            half_timeout_ms = int(self.primary.timeout_seconds * 500)
            reply, _, confirmed = batch.wait(replicas, half_timeout_ms).execute()
        if confirmed < replicas:
            self.primary.doubt()
            raise redis.ConnectionError(f"{confirmed} of {replicas} replicas confirmed a write")
        return reply

    def count_replicas(self) -> None:
        """From now on, every step of this process waits for them. Fronts call it regularly."""
        info = self.redis.info("replication")
        listed = (info.get(f"slave{n}", {}) for n in range(info.get("connected_slaves", 0)))
        alive = sum(
            replica.get("state") == "online" and replica["lag"] <= MOST_LAG_SECONDS
            for replica in listed
        )
        primary = info.get("master_replid")
        now = time.monotonic()
        is_awaited = primary == self._replicas_of and now < self._counted_at + LOST_REPLICA_SECONDS
        if alive >= self._replicas or not is_awaited:
            self._replicas = alive
            self._replicas_of = primary
            self._counted_at = now

    def free_bytes(self) -> int:
        """How much more Redis may hold before it counts as full; negative once it does.

        Raises if Redis could evict keys to make room.
        """
        info = self.redis.info("memory")
        policy = info.get("maxmemory_policy")
        if not policy and not self.settings.assume_noeviction:
            raise EvictingRedisError(
                "this Redis hides its maxmemory-policy, and any but noeviction can delete results "
                "and jobs; see that it is noeviction, and set ANCHORSMITH_ASSUME_NOEVICTION=true"
            )
        if policy and policy != "noeviction":
            raise EvictingRedisError(
                f"Redis's maxmemory-policy is {policy}, which can delete results and jobs; "
                "set it to noeviction"
            )
        limit = self.settings.redis_bytes
        if info.get("maxmemory"):
            limit = min(limit, FULL_AT * info["maxmemory"])
        return int(limit - info["used_memory"])

    def limits(self) -> dict[str, int]:
        """What a step needs to work out a project's budget."""
        return {"fixed": self.settings.project_bytes, "free": self.free_bytes()}


def open_database(settings: Settings) -> Database:
    """Refuses a Redis that cannot serve. One that does not answer yet may do so later."""
    database = Database(settings)
    try:
        database.free_bytes()
    except EvictingRedisError as error:
        raise invalid(str(error)) from None
    except redis.RedisError as error:
        if "DB index" in str(error):
            raise invalid("ANCHORSMITH_REDIS_URL names a database that this Redis lacks") from None
    return database
