"""Snapshots for watchers: one subscription for the whole front, and one reader a watched job."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any

import redis

from anchorsmith import v1
from anchorsmith.errors import AnchorsmithError
from anchorsmith.jobstore.database import CHANGES, Database
from anchorsmith.results.result import FINISHED
from anchorsmith_service.jobs import JobStore

REREAD_SECONDS = 1.0
"""Pub/sub only wakes a reader early. It can lose messages, so the job is read again regardless."""
QUIET_SECONDS = 2.0
REPEAT_SECONDS = 5.0
"""An idle watch gets its snapshot again, or a proxy would cut it."""


class _Feed:
    """Keeps `latest` up to date for one job. Setting `stale` has it read the job again now."""

    def __init__(self, store: JobStore, name: str) -> None:
        self.watchers = 0
        self.stale = asyncio.Event()
        self.latest: v1.Job | Exception | None = None
        self.updated = asyncio.Event()
        self.reader = asyncio.create_task(self._read(store, name))

    async def _read(self, store: JobStore, name: str) -> None:
        while True:
            self.stale.clear()
            try:
                job: v1.Job | Exception = await asyncio.to_thread(store.get, name)
            except (AnchorsmithError, redis.RedisError) as error:
                job = error
            if job != self.latest:
                self.latest = job
                self.updated.set()
                self.updated = asyncio.Event()
            await _wait(self.stale, REREAD_SECONDS)


class Feeds:
    def __init__(self, store: JobStore) -> None:
        self._store = store
        self._feeds: dict[str, _Feed] = {}

    async def follow(self, name: str, after_revision: int) -> AsyncGenerator[v1.Job, None]:
        """Ends with the finished job. A slow watcher skips snapshots and holds nobody up."""
        feed = self._feeds[name] = self._feeds.get(name) or _Feed(self._store, name)
        feed.watchers += 1
        is_due = False
        try:
            while True:
                job = feed.latest
                updated = feed.updated
                if isinstance(job, Exception):
                    raise job
                if job and job.state in FINISHED:
                    yield job
                    return
                if job and (job.revision > after_revision or is_due):
                    after_revision = job.revision
                    yield job
                await _wait(updated, REPEAT_SECONDS)
                is_due = not updated.is_set()
        finally:
            feed.watchers -= 1
            if not feed.watchers:
                self._feeds.pop(name).reader.cancel()

    def listen(self, database: Database, loop: asyncio.AbstractEventLoop) -> None:
        """Runs in a thread of its own, until the loop is closed."""
        while not loop.is_closed():
            with suppress(redis.RedisError, RuntimeError), database.redis.pubsub() as changes:
                changes.subscribe(CHANGES)
                # A connection that does not answer a ping has gone silent.
                while change := changes.get_message(timeout=QUIET_SECONDS) or _pong(changes):
                    if change["type"] != "message":
                        continue
                    feed = self._feeds.get(change["data"].decode(errors="replace"))
                    if feed:
                        loop.call_soon_threadsafe(feed.stale.set)
            time.sleep(REREAD_SECONDS)


async def _wait(event: asyncio.Event, most_seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(most_seconds):
            await event.wait()


def _pong(changes: Any) -> Any:
    changes.ping()
    return changes.get_message(timeout=QUIET_SECONDS)
