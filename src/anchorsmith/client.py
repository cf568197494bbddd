"""A typed client of the service."""

import time
from collections.abc import Iterator
from typing import Any, Self, Unpack

import grpc

from anchorsmith import names, v1
from anchorsmith.errors import AnchorsmithError, Reason, ServiceError, error_for
from anchorsmith.options import Location, OnProgress, Options, to_spec
from anchorsmith.result import FINISHED, Result
from anchorsmith.v1.service_pb2_grpc import AnchorServiceStub

RESUME_SECONDS = 60
"""How long a broken watch keeps trying."""

CHANNEL_OPTIONS = {
    "grpc.max_receive_message_length": -1,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    # Pings notice a server that has gone silent in the middle of a watch.
    "grpc.keepalive_time_ms": 10_000,
    "grpc.keepalive_timeout_ms": 10_000,
    "grpc.http2.ping_timeout_ms": 10_000,
    "grpc.http2.max_pings_without_data": 0,
}


class Client:
    """Methods raise `InputError` for a refused request and `ServiceError` for any other failure.

    A job or a result is given by its full name, or by its last part within `project`.
    """

    def __init__(
        self, server: str = names.DEFAULT_SERVER, *, project: str = "default", timeout: float = 10
    ) -> None:
        self._server, self._parent, self._timeout = server, f"projects/{project}", timeout
        self._channel = grpc.insecure_channel(server, list(CHANNEL_OPTIONS.items()))
        self._stub = AnchorServiceStub(self._channel)

    def fit(
        self,
        source: Location,
        *,
        progress: OnProgress | None = None,
        **options: Unpack[Options],
    ) -> Result:
        """Like `anchorsmith.fit`, on the service."""
        return Result(self.run(to_spec(source, options), progress).result)

    def inspect(
        self, source: Location, *, progress: OnProgress | None = None, **options: Unpack[Options]
    ) -> v1.Inspection:
        return self.run(to_spec(source, options, v1.Spec.INSPECT), progress).inspection

    def check(
        self, source: Location, *, progress: OnProgress | None = None, **options: Unpack[Options]
    ) -> v1.Check:
        return self.run(to_spec(source, options, v1.Spec.CHECK), progress).check

    def sweep(
        self, source: Location, *, progress: OnProgress | None = None, **options: Unpack[Options]
    ) -> v1.Sweep:
        return self.run(to_spec(source, options, v1.Spec.SWEEP), progress).sweep

    def compare(
        self,
        a: Location,
        b: Location,
        *,
        progress: OnProgress | None = None,
        **options: Unpack[Options],
    ) -> v1.Comparison:
        return self.run(to_spec(a, {**options, "other": b}, v1.Spec.COMPARE), progress).comparison

    def submit(self, source: Location, **options: Unpack[Options]) -> v1.Job:
        """Queue a fit and return at once."""
        return self.create(to_spec(source, options))

    def create(self, spec: v1.Spec) -> v1.Job:
        request = v1.CreateJobRequest(parent=self._parent, spec=spec)
        job: v1.Job = self._call(self._stub.CreateJob, request)
        return job

    def run(self, spec: v1.Spec, progress: OnProgress | None = None) -> v1.Job:
        """Do any task and wait for it. Interrupting the wait cancels the job."""
        job = self.create(spec)
        try:
            return self.wait(job.name, progress)
        except KeyboardInterrupt:
            self.cancel(job.name)
            raise

    def get(self, job: str) -> v1.Job:
        found: v1.Job = self._call(self._stub.GetJob, v1.GetJobRequest(name=self._job(job)))
        return found

    def cancel(self, job: str) -> v1.Job:
        found: v1.Job = self._call(self._stub.CancelJob, v1.CancelJobRequest(name=self._job(job)))
        return found

    def jobs(self) -> Iterator[v1.Job]:
        """Every job of the project, newest first, without results."""
        request = v1.ListJobsRequest(parent=self._parent)
        while True:
            page = self._call(self._stub.ListJobs, request)
            yield from page.jobs
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def result(self, name: str) -> Result:
        """By its own name or its job's."""
        request = v1.GetAnchorSetRequest(name=self._anchor_set(name))
        return Result(self._call(self._stub.GetAnchorSet, request))

    def export(self, name: str, detector: str = "") -> v1.Export:
        request = v1.ExportAnchorSetRequest(name=self._anchor_set(name), detector=detector)
        written: v1.Export = self._call(self._stub.ExportAnchorSet, request)
        return written

    def watch(self, job: str) -> Iterator[v1.Job]:
        """Snapshots as the job changes, ending with the finished one. A broken stream resumes."""
        snapshot = self.get(job)
        yield snapshot
        broken_since = None
        while snapshot.state not in FINISHED:
            request = v1.WatchJobRequest(name=snapshot.name, after_revision=snapshot.revision)
            try:
                for snapshot in self._stub.WatchJob(request):
                    yield snapshot
            except grpc.RpcError as failure:
                if failure.code() not in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
                    raise self._error(failure) from None
                if broken_since is None or snapshot.revision > request.after_revision:
                    broken_since = time.monotonic()
                if time.monotonic() - broken_since > RESUME_SECONDS:
                    raise self._error(failure) from None
                time.sleep(0.25)

    def wait(self, job: str, progress: OnProgress | None = None) -> v1.Job:
        """The job once it has succeeded. Raises its error if it fails or is cancelled."""
        for snapshot in self.watch(job):
            if progress and snapshot.state == v1.Job.RUNNING:
                progress(snapshot.progress)
        return succeeded(snapshot)

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _job(self, name: str) -> str:
        return self._full(name, "jobs")

    def _anchor_set(self, name: str) -> str:
        full = self._full(name, "anchorSets")
        return names.anchor_set_of(full) if full.split("/")[2:3] == ["jobs"] else full

    def _full(self, name: str, collection: str) -> str:
        return name if "/" in name else f"{self._parent}/{collection}/{name}"

    def _call(self, method: Any, request: object) -> Any:
        try:
            return method(request, timeout=self._timeout)
        except grpc.RpcError as failure:
            raise self._error(failure) from None

    def _error(self, failure: Any) -> AnchorsmithError:
        from google.rpc.error_details_pb2 import ErrorInfo
        from grpc_status import rpc_status

        info, status = ErrorInfo(), rpc_status.from_call(failure)
        if status and any(detail.Unpack(info) for detail in status.details):
            return error_for(info.reason, status.message)
        return ServiceError(
            Reason.UNAVAILABLE,
            f"no answer from an anchorsmith service at {self._server}; is `anchorsmith up` "
            f"running there? ({failure.code().name}: {failure.details()})",
        )


def succeeded(job: v1.Job) -> v1.Job:
    """Raises the error of a job that failed or was cancelled."""
    if job.state == v1.Job.FAILED:
        raise error_for(job.error.reason, job.error.message)
    if job.state == v1.Job.CANCELLED:
        raise ServiceError(Reason.CANCELLED, f"{job.name} was cancelled")
    return job
