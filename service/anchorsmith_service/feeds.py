"""Snapshots for watchers: one subscription for the whole front, and one reader a watched job."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress

import redis.asyncio

from anchorsmith import v1
from anchorsmith.errors import AnchorsmithError
from anchorsmith.results.result import FINISHED
from anchorsmith.server.jobs.connection import CHANGES
from anchorsmith.server.jobs.store import JobStore

REREAD_SECONDS = 1.0
"""Pub/sub only wakes a reader early. It can lose messages, so the job is read again regardless."""


class _Feed:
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
            with suppress(TimeoutError):
                async with asyncio.timeout(REREAD_SECONDS):
                    await self.stale.wait()


class Feeds:
    def __init__(self, store: JobStore) -> None:
        self._store = store
        self._feeds: dict[str, _Feed] = {}

    async def follow(self, name: str, after_revision: int) -> AsyncGenerator[v1.Job, None]:
        """Ends with the finished job. A slow watcher skips snapshots and holds nobody up."""
        feed = self._feeds[name] = self._feeds.get(name) or _Feed(self._store, name)
        feed.watchers += 1
        try:
            while True:
                job, updated = feed.latest, feed.updated
                if isinstance(job, Exception):
                    raise job
                if job and job.state in FINISHED:
                    yield job
                    return
                if job and job.revision > after_revision:
                    after_revision = job.revision
                    yield job
                await updated.wait()
        finally:
            feed.watchers -= 1
            if not feed.watchers:
                self._feeds.pop(name).reader.cancel()

    async def listen(self, redis_url: str) -> None:
        while True:
            with suppress(redis.RedisError, OSError):
                client = redis.asyncio.Redis.from_url(redis_url, socket_timeout=None)
                async with client, client.pubsub(ignore_subscribe_messages=True) as changes:
                    await changes.subscribe(CHANGES)
                    async for change in changes.listen():
                        if feed := self._feeds.get(change["data"].decode()):
                            feed.stale.set()
            await asyncio.sleep(REREAD_SECONDS)
