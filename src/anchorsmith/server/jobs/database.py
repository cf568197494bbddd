"""Redis, and the script in `lua/` through which everything in it is changed."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import redis

from anchorsmith import __version__
from anchorsmith.errors import invalid
from anchorsmith.server.jobs.primary import Primary
from anchorsmith.server.settings import Settings

PREFIX = "anchorsmith:"
CHANGES = PREFIX + "changes"
SCRIPTS = (
    "base usage uploads pins results objects history ledger jobs units outcomes workers sweep "
    "dispatch"
)
RELEASE = __version__
"""Each release has its own queues and ledger, since a job's working data is private to it."""
FULL_AT = 0.75
"""Of Redis's `maxmemory`. The rest is for the jobs that were already accepted."""
MOST_LAG_SECONDS = 2
LOST_REPLICA_SECONDS = 5.0
"""How long a replica that is gone is still waited for. It may have become the primary."""


def key(*parts: str) -> str:
    return PREFIX + ":".join(parts)


class EvictingRedisError(redis.RedisError):
    pass


@dataclass(frozen=True)
class Memory:
    used_bytes: int
    limit_bytes: int

    @property
    def is_full(self) -> bool:
        return self.used_bytes > self.limit_bytes


class Database:
    def __init__(self, url: str) -> None:
        self.primary = Primary(url)
        self.redis: Any = redis.Redis.from_pool(self.primary.pool())
        sources = (files(__package__).joinpath(f"lua/{name}.lua") for name in SCRIPTS.split())
        texts = [source.read_text("utf-8") for source in sources]
        script = "\n".join([f"local RELEASE = {RELEASE!r}", *texts])
        self._script = self.redis.register_script(script)
        self._replicas, self._replicas_of, self._counted_at = 0, "", 0.0

    def step(self, step: str, /, **arguments: object) -> Any:
        """Runs a step that leaves nothing in the outbox, and returns its reply."""
        return self.step_with_outbox(step, arguments)[0]

    def step_with_outbox(self, step: str, arguments: dict[str, object]) -> Any:
        """Returns the step's reply, followed by the three lists of the outbox.

        An argument that is a dict becomes a table, or nil if it is empty.
        """
        flat: list[Any] = [step]
        for name, value in arguments.items():
            if isinstance(value, dict):
                flat += [x for member, data in value.items() for x in (f"{name}.{member}", data)]
            else:
                flat += name, value
        return self.replicated(lambda client: self._script(args=flat, client=client))

    def replicated(self, command: Callable[[Any], Any]) -> Any:
        """The command's reply, once the counted replicas have all that it wrote or saw."""
        if not (replicas := self._replicas):
            return command(self.redis)
        with self.redis.pipeline(transaction=False) as batch:
            command(batch)
            # WAIT covers the writes up to this connection's last one.
            self._script(args=["mark"], client=batch)
            reply, _, have = batch.wait(replicas, int(self.primary.timeout_seconds * 500)).execute()
        if have < replicas:
            self.primary.doubt()
            raise redis.ConnectionError(f"{have} of {replicas} replicas confirmed a write")
        return reply

    def count_replicas(self) -> None:
        """From now on, every step of this process waits for them. Fronts call it regularly."""
        info = self.redis.info("replication")
        listed = (info.get(f"slave{n}", {}) for n in range(info.get("connected_slaves", 0)))
        alive = sum(r.get("state") == "online" and r["lag"] <= MOST_LAG_SECONDS for r in listed)
        primary, now = info.get("master_replid"), time.monotonic()
        is_awaited = primary == self._replicas_of and now < self._counted_at + LOST_REPLICA_SECONDS
        if alive >= self._replicas or not is_awaited:
            self._replicas, self._replicas_of, self._counted_at = alive, primary, now

    def memory(self, most_bytes: int) -> Memory:
        info = self.redis.info("memory")
        if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
            raise EvictingRedisError(
                f"Redis's maxmemory-policy is {policy}, which can delete results and jobs; "
                "set it to noeviction"
            )
        its_own = int(FULL_AT * info["maxmemory"]) if info.get("maxmemory") else most_bytes
        return Memory(info["used_memory"], min(most_bytes, its_own))


def open_database(settings: Settings) -> Database:
    """Refuses a Redis that cannot serve. One that does not answer yet may do so later."""
    database = Database(settings.redis_url)
    try:
        database.memory(settings.redis_bytes)
    except EvictingRedisError as error:
        raise invalid(str(error)) from None
    except redis.ResponseError as error:
        if "DB index" in str(error):
            raise invalid("ANCHORSMITH_REDIS_URL names a database that this Redis lacks") from None
    except redis.RedisError:
        pass
    return database
