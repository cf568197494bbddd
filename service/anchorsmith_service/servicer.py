"""The methods of `AnchorService`. Redis is called from threads, so that no stream waits on it."""

from asyncio import to_thread
from collections.abc import AsyncIterator
from contextlib import aclosing

from google.protobuf.empty_pb2 import Empty

from anchorsmith import v1
from anchorsmith.detectors.export import export
from anchorsmith.errors import invalid
from anchorsmith.jobstore.database import Database
from anchorsmith.spec import names
from anchorsmith.storage.roots import roots_for
from anchorsmith_service.access import Access
from anchorsmith_service.catalog import Catalog
from anchorsmith_service.feeds import Feeds
from anchorsmith_service.gate import Context
from anchorsmith_service.intake import new_job
from anchorsmith_service.jobs import JobStore
from anchorsmith_service.purge import has_labels, purge
from anchorsmith_service.uploads import Draft

SERVICE = "anchorsmith.v1.AnchorService"
DEFAULT_PAGE = 50
LARGEST_PAGE = 1000
LARGEST_PAGE_OF_RESULTS = 100


class Servicer:
    def __init__(self, database: Database, jobs: JobStore, feeds: Feeds, access: Access) -> None:
        self._database = database
        self._jobs = jobs
        self._feeds = feeds
        self._access = access
        self._catalog = Catalog(database)

    async def CreateJob(self, request: v1.CreateJobRequest, context: Context) -> v1.Job:
        caller = self._access.caller(context)

        def create() -> v1.Job:
            roots = roots_for(self._database.settings.root_list, caller.roots)
            job = new_job(request, caller, roots, self._catalog)
            return self._jobs.get(self._jobs.create(job, caller.roots, request.request_id))

        return await to_thread(create)

    async def GetJob(self, request: v1.GetJobRequest, context: Context) -> v1.Job:
        return await to_thread(self._jobs.get, self._name(context, request.name, "jobs"))

    async def WatchJob(
        self, request: v1.WatchJobRequest, context: Context
    ) -> AsyncIterator[v1.Job]:
        name = self._name(context, request.name, "jobs")
        async with aclosing(self._feeds.follow(name, request.after_revision)) as snapshots:
            async for job in snapshots:
                yield job

    async def CancelJob(self, request: v1.CancelJobRequest, context: Context) -> v1.Job:
        return await to_thread(self._jobs.cancel, self._name(context, request.name, "jobs"))

    async def DeleteJob(self, request: v1.DeleteJobRequest, context: Context) -> Empty:
        await to_thread(self._jobs.delete, self._name(context, request.name, "jobs"))
        return Empty()

    async def ListJobs(self, request: v1.ListJobsRequest, context: Context) -> v1.ListJobsResponse:
        project = self._name(context, request.parent)
        owner = names.narrowest(project, request.dataset, request.version)

        def wanted(job: v1.Job) -> bool:
            return (
                (not request.states or job.state in request.states)
                and has_labels(job, request.labels)
                and (owner == project or f"{job.dataset_version}/".startswith(f"{owner}/"))
            )

        size = _page_size(request.page_size, LARGEST_PAGE)
        jobs, token = await to_thread(self._jobs.page, project, size, request.page_token, wanted)
        return v1.ListJobsResponse(jobs=jobs, next_page_token=token)

    async def UploadBoxes(
        self, requests: AsyncIterator[v1.UploadBoxesRequest], context: Context
    ) -> v1.UploadBoxesResponse:
        draft = None
        try:
            async for request in requests:
                # For every piece, so that a revoked token is stopped.
                project = self._name(context, request.parent)
                if not draft:
                    draft = Draft(self._database, project, request.sha256)
                    if await to_thread(draft.is_needless):
                        return v1.UploadBoxesResponse(upload=request.sha256)
                await to_thread(draft.append, request.data)
            if not draft:
                raise invalid("the upload is empty")
            return v1.UploadBoxesResponse(upload=await to_thread(draft.commit))
        finally:
            if draft:
                await to_thread(draft.drop)

    async def GetAnchorSet(self, request: v1.GetAnchorSetRequest, context: Context) -> v1.AnchorSet:
        name = self._name(context, request.name, "anchorSets")
        return await to_thread(self._catalog.result, name)

    async def ExportAnchorSet(
        self, request: v1.ExportAnchorSetRequest, context: Context
    ) -> v1.Export:
        name = self._name(context, request.name, "anchorSets")
        result = await to_thread(self._catalog.result, name)
        return export(result, request.detector, is_trained=request.force)

    async def ListAnchorSets(
        self, request: v1.ListAnchorSetsRequest, context: Context
    ) -> v1.ListAnchorSetsResponse:
        project = self._name(context, request.parent)
        owner = names.narrowest(project, request.dataset, request.version)
        size = _page_size(request.page_size, LARGEST_PAGE_OF_RESULTS)
        results, token = await to_thread(self._catalog.results, owner, size, request.page_token)
        return v1.ListAnchorSetsResponse(anchor_sets=results, next_page_token=token)

    async def DeleteAnchorSet(self, request: v1.DeleteAnchorSetRequest, context: Context) -> Empty:
        name = self._name(context, request.name, "anchorSets")
        await to_thread(self._catalog.delete_result, name)
        return Empty()

    async def GetDatasetVersion(
        self, request: v1.GetDatasetVersionRequest, context: Context
    ) -> v1.DatasetVersion:
        name = self._name(context, request.name, "datasets", "versions")
        return await to_thread(self._catalog.version, name)

    async def ListDatasetVersions(
        self, request: v1.ListDatasetVersionsRequest, context: Context
    ) -> v1.ListDatasetVersionsResponse:
        if "/datasets/" in request.parent and not request.dataset:
            owner = self._name(context, request.parent, "datasets")
        else:
            owner = names.narrowest(self._name(context, request.parent), request.dataset, "")
        size = _page_size(request.page_size, LARGEST_PAGE)
        versions, token = await to_thread(self._catalog.versions, owner, size, request.page_token)
        return v1.ListDatasetVersionsResponse(dataset_versions=versions, next_page_token=token)

    async def DeleteDatasetVersion(
        self, request: v1.DeleteDatasetVersionRequest, context: Context
    ) -> Empty:
        name = self._name(context, request.name, "datasets", "versions")
        await to_thread(self._catalog.delete_version, name, request.force)
        return Empty()

    async def Purge(
        self, request: v1.PurgeRequest, context: Context
    ) -> AsyncIterator[v1.PurgeResponse]:
        pages = purge(request, self._name(context, request.parent), self._database, self._jobs)
        replies = (v1.PurgeResponse(names=page) for page in pages)
        while reply := await to_thread(next, replies, None):
            yield reply

    def _name(self, context: Context, given: str, *collections: str) -> str:
        """Returns the full name, if the caller may see what it names."""
        return self._access.caller(context).name(given, *collections)


def _page_size(asked: int, largest: int) -> int:
    if asked < 0:
        raise invalid("page_size cannot be negative")
    return min(asked or DEFAULT_PAGE, largest)
