"""Connections to Redis, and the names of the keys that Python reads."""

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from anchorsmith.errors import invalid

PREFIX = "anchorsmith:"
CHANGES = PREFIX + "changes"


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
