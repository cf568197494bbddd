"""The methods of `AnchorService`."""

from asyncio import to_thread
from collections.abc import AsyncIterator
from contextlib import aclosing

from celery import Celery

from anchorsmith import detectors, names, v1
from anchorsmith.errors import invalid
from anchorsmith.jobs.queue import publish
from anchorsmith.jobs.store import JobStore
from anchorsmith.options import LOCATIONS
from anchorsmith.spec import resolve
from anchorsmith.storage.roots import Roots
from anchorsmith_service.feeds import Feeds
from anchorsmith_service.statuses import Context, reporting

SERVICE = "anchorsmith.v1.AnchorService"
DEFAULT_PAGE, LARGEST_PAGE = 50, 1000


class Servicer:
    def __init__(self, store: JobStore, queue: Celery, feeds: Feeds, roots: Roots | None) -> None:
        """`roots` lets the front refuse a path early. The workers enforce their own."""
        self._store, self._queue, self._feeds, self._roots = store, queue, feeds, roots

    async def CreateJob(self, request: v1.CreateJobRequest, context: Context) -> v1.Job:
        async with reporting(context):
            return await to_thread(self._create, request)

    async def GetJob(self, request: v1.GetJobRequest, context: Context) -> v1.Job:
        async with reporting(context):
            return await to_thread(self._store.get, names.checked(request.name, "jobs"))

    async def WatchJob(
        self, request: v1.WatchJobRequest, context: Context
    ) -> AsyncIterator[v1.Job]:
        async with reporting(context):
            name = names.checked(request.name, "jobs")
            async with aclosing(self._feeds.follow(name, request.after_revision)) as snapshots:
                async for job in snapshots:
                    yield job

    async def CancelJob(self, request: v1.CancelJobRequest, context: Context) -> v1.Job:
        async with reporting(context):
            await to_thread(self._store.cancel, names.checked(request.name, "jobs"))
            return await to_thread(self._store.get, request.name)

    async def ListJobs(self, request: v1.ListJobsRequest, context: Context) -> v1.ListJobsResponse:
        async with reporting(context):
            token = request.page_token
            if request.page_size < 0:
                raise invalid("page_size cannot be negative")
            if token and not (token.isascii() and token.isdigit() and len(token) < 16):
                raise invalid("page_token must be the next_page_token of an earlier page")
            size = min(request.page_size or DEFAULT_PAGE, LARGEST_PAGE)
            project, before = names.project(request.parent), int(token) if token else None
            jobs, following = await to_thread(self._store.page, project, size, before)
            return v1.ListJobsResponse(jobs=jobs, next_page_token=str(following or ""))

    async def GetAnchorSet(self, request: v1.GetAnchorSetRequest, context: Context) -> v1.AnchorSet:
        async with reporting(context):
            name = names.checked(request.name, "anchorSets")
            return await to_thread(self._store.anchor_set, name)

    async def ExportAnchorSet(
        self, request: v1.ExportAnchorSetRequest, context: Context
    ) -> v1.Export:
        result = await self.GetAnchorSet(v1.GetAnchorSetRequest(name=request.name), context)
        async with reporting(context):
            return detectors.export(result, request.detector)

    def _create(self, request: v1.CreateJobRequest) -> v1.Job:
        spec = resolve(request.spec)
        if not spec.source:
            raise invalid("the source is empty; name a dataset's folder or file")
        for location in filter(None, (getattr(spec, field) for field in LOCATIONS)):
            if self._roots:
                self._roots.check(self._roots.absolute(location))
        name = names.new_job(names.project(request.parent))
        job = v1.Job(name=name, spec=request.spec, resolved_spec=spec)
        job.create_time.GetCurrentTime()
        publish(self._queue, self._store.create(job))
        return self._store.get(name)
