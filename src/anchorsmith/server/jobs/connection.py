"""The connection to Redis, and the script in `lua/` through which everything is changed."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any, TypeVar

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from anchorsmith.errors import invalid

T = TypeVar("T")

PREFIX = "anchorsmith:"
CHANGES = PREFIX + "changes"
SCRIPTS = ("base", "pins", "results", "objects", "jobs", "units", "dispatch")
FULL_AT = 0.75
"""Of Redis's `maxmemory`. The rest is for the jobs that were already accepted."""
MOST_EXAMINED = 5000
"""For one page. A filter that matches little gives a short page and a token, not a long wait."""


def key(*parts: str) -> str:
    return PREFIX + ":".join(parts)


def connect(url: str) -> redis.Redis:
    try:
        # One retry replaces a connection that a restart of Redis has broken.
        return redis.Redis.from_url(
            url, socket_connect_timeout=3, socket_timeout=20, retry=Retry(NoBackoff(), 1)
        )
    except ValueError:
        raise invalid(
            "ANCHORSMITH_REDIS_URL must be a redis://, rediss:// or unix:// URL"
        ) from None


class Database:
    def __init__(self, url: str) -> None:
        self.redis: Any = connect(url)
        sources = (files(__package__).joinpath(f"lua/{name}.lua") for name in SCRIPTS)
        script = "\n".join(source.read_text("utf-8") for source in sources)
        self._script = self.redis.register_script(script)

    def step(self, step: str, /, **arguments: object) -> Any:
        """An argument that is a dict becomes a table, or nil if it is empty."""
        flat: list[Any] = [step]
        for name, value in arguments.items():
            if isinstance(value, dict):
                flat += [x for member, data in value.items() for x in (f"{name}.{member}", data)]
            else:
                flat += name, value
        return self._script(args=flat)

    def is_full(self, limit_bytes: int) -> bool:
        memory = self.redis.info("memory")
        return bool(memory["used_memory"] > min(limit_bytes, FULL_AT * memory["maxmemory"] or 1e18))

    def page(
        self, index: str, size: int, token: str, fetch: Callable[[list[str]], list[T | None]]
    ) -> tuple[list[T], str]:
        """Newest first. `fetch` gives None for what is gone or unwanted. A token is a place in
        the index, so additions and deletions between pages repeat nothing and skip nothing."""
        if token and not (token.isascii() and token.isdigit() and len(token) < 16):
            raise invalid("page_token must be the next_page_token of an earlier page")
        items: list[T] = []
        for _ in range(0, MOST_EXAMINED, batch := max(size + 1, 64)):
            newest = f"({token}" if token else "+inf"
            found = self.redis.zrevrangebyscore(index, newest, 0, 0, batch, withscores=True)
            for (_, place), item in zip(found, fetch([n.decode() for n, _ in found]), strict=True):
                if item is not None and len(items) == size:
                    return items, token
                items += [] if item is None else [item]
                token = str(int(place))
            if len(found) < batch:
                return items, ""
        return items, token
