"""A typed client of the service."""

import hashlib
import logging
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import grpc

from anchorsmith import v1
from anchorsmith.client.awaited import Awaited
from anchorsmith.client.channel import Channel
from anchorsmith.client.signals import exiting_on_sigterm
from anchorsmith.errors import (
    InputError,
    Reason,
    ServiceError,
    error_for,
    invalid,
    needing_packages,
    printable,
)
from anchorsmith.results.result import FINISHED, Result
from anchorsmith.spec import names
from anchorsmith.spec.keywords import to_request
from anchorsmith.spec.options import Location
from anchorsmith.spec.parsing import TRUTHS
from anchorsmith.spec.tasks import TASKS
from anchorsmith.verbs import OnProgress, Source, Verbs

UPLOAD_CHUNK_BYTES = 512 << 10
UPLOAD_SECONDS = 3600

log = logging.getLogger("anchorsmith")


class Client(Verbs):
    """Methods raise `InputError` for a refused request and `ServiceError` for any other failure.

    What is not given of `server`, `token`, `tls`, `ca_cert` and `project` comes from the variable
    ANCHORSMITH_<ITS NAME>. With a token, TLS is used beyond loopback unless `tls` is False. A job
    or a result is given by its full name, or by its last part within `project`, which by default
    is the token's. `timeout` is the limit of one call, and how long to wait for a service that has
    never answered; it comes from ANCHORSMITH_CALL_SECONDS, and is 20 by default.
    """

    def __init__(
        self,
        server: str | None = None,
        *,
        token: str | None = None,
        tls: bool | None = None,
        ca_cert: Location | None = None,
        project: str | None = None,
        timeout: float | None = None,
    ) -> None:
        timeout = timeout or _seconds_setting()
        self._channel = Channel(
            server or _setting("SERVER") or names.DEFAULT_SERVER,
            _setting("TOKEN") if token is None else token,
            _tls_setting() if tls is None else tls,
            _setting("CA_CERT") if ca_cert is None else ca_cert,
            timeout,
        )
        self._parent, self._timeout = f"projects/{project or _setting('PROJECT') or '-'}", timeout
        self._awaited = Awaited(self._channel)

    def submit(self, source: Source, task: v1.Spec.Task = v1.Spec.FIT, **options: Any) -> v1.Job:
        """Queue a job and return at once. It takes the options of its task."""
        job: v1.Job = self._call("CreateJob", self._request(source, task, options))
        return job

    def run(
        self,
        task: v1.Spec.Task,
        source: Source,
        options: Mapping[str, Any],
        progress: OnProgress | None = None,
    ) -> v1.Job:
        """Submit and wait. Ctrl-C or SIGTERM cancels the job."""
        with exiting_on_sigterm(), self._awaited.cancelling_on_interrupt():
            return self.wait(self.start(task, source, options), progress)

    def start(self, task: v1.Spec.Task, source: Source, options: Mapping[str, Any]) -> v1.Job:
        """Queue a job that `wait` will be called for. Until then, `cancel_awaited` cancels it."""
        TASKS[task].refuse_others(options)
        request = self._request(source, task, options)
        return self._awaited.create(request, bool(options.get("request_id")), self._timeout)

    def cancel_awaited(self) -> None:
        """Cancel the jobs that calls such as `fit` are waiting for, in any thread."""
        self._awaited.cancel_all()

    def get(self, job: str) -> v1.Job:
        found: v1.Job = self._call("GetJob", v1.GetJobRequest(name=self._full(job, "jobs")))
        return found

    def cancel(self, job: str) -> v1.Job:
        found: v1.Job = self._call("CancelJob", v1.CancelJobRequest(name=self._full(job, "jobs")))
        return found

    def watch(self, job: str | v1.Job) -> Iterator[v1.Job]:
        """Snapshots as the job changes, ending with the finished one. A broken stream resumes."""
        snapshot = self.get(job) if isinstance(job, str) else job
        obstacle = ""
        for each in self._snapshots(snapshot):
            if each.obstacle not in ("", obstacle):
                log.warning("The job waits: %s.", printable(each.obstacle))
            obstacle = each.obstacle
            yield each

    def _snapshots(self, snapshot: v1.Job) -> Iterator[v1.Job]:
        yield snapshot
        failing_since = None
        while snapshot.state not in FINISHED:
            # The snapshot that is known comes again at once, which shows that any outage is over.
            after = max(snapshot.revision - 1, 0)
            request = v1.WatchJobRequest(name=snapshot.name, after_revision=after)
            try:
                for newer in self._channel.stub.WatchJob(request, metadata=self._channel.metadata):
                    failing_since = None
                    if newer != snapshot:
                        yield (snapshot := newer)
            except grpc.RpcError as failure:
                failing_since = failing_since or time.monotonic()
                self._channel.pause_or_raise(failure, failing_since)

    def wait(self, job: str | v1.Job, progress: OnProgress | None = None) -> v1.Job:
        """The job once it has succeeded. Raises its error if it fails or is cancelled."""
        for snapshot in self.watch(job):
            if progress and snapshot.state == v1.Job.RUNNING:
                progress(snapshot.progress)
        self._awaited.forget(snapshot.name)
        return succeeded(snapshot)

    def jobs(
        self,
        *,
        states: Sequence[str] = (),
        labels: Mapping[str, str] | None = None,
        dataset: str = "",
        version: str = "",
    ) -> Iterator[v1.Job]:
        """The project's jobs that match all that is given, newest first, without outcomes."""
        request = v1.ListJobsRequest(labels=labels, dataset=dataset, version=version)
        try:
            request.MergeFrom(v1.ListJobsRequest(states=[state.upper() for state in states]))
        except ValueError:
            raise invalid(f"states are {', '.join(v1.Job.State.keys()[1:]).lower()}") from None
        return self._pages("ListJobs", request, "jobs")

    def result(self, name: str) -> Result:
        """By its own name or its job's."""
        return Result(
            self._call("GetAnchorSet", v1.GetAnchorSetRequest(name=self._result_name(name)))
        )

    def results(self, dataset: str = "", version: str = "") -> Iterator[Result]:
        """Newest first."""
        request = v1.ListAnchorSetsRequest(dataset=dataset, version=version)
        return map(Result, self._pages("ListAnchorSets", request, "anchor_sets"))

    def versions(self, dataset: str = "") -> Iterator[v1.DatasetVersion]:
        request = v1.ListDatasetVersionsRequest(dataset=dataset)
        return self._pages("ListDatasetVersions", request, "dataset_versions")

    def export(self, name: str, detector: str = "", *, force: bool = False) -> v1.Export:
        request = v1.ExportAnchorSetRequest(
            name=self._result_name(name), detector=detector, force=force
        )
        written: v1.Export = self._call("ExportAnchorSet", request)
        return written

    def delete(self, name: str, *, force: bool = False) -> None:
        """A job, a result or a version, by its full name. `force` takes a version's results too."""
        match name.split("/")[2:3]:
            case ["jobs"]:
                self._call("DeleteJob", v1.DeleteJobRequest(name=name))
            case ["anchorSets"]:
                self._call("DeleteAnchorSet", v1.DeleteAnchorSetRequest(name=name))
            case ["datasets"]:
                self._call(
                    "DeleteDatasetVersion", v1.DeleteDatasetVersionRequest(name=name, force=force)
                )
            case _:
                raise invalid("give the full name of a job, a result or a version: projects/...")

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _request(
        self, source: Source, task: v1.Spec.Task, options: Mapping[str, Any]
    ) -> v1.CreateJobRequest:
        if not isinstance(source, str | os.PathLike):
            raise invalid("a service takes a path or a URL; fit an array with anchorsmith.fit")
        request = to_request(source, options, task)
        request.parent, request.request_id = self._parent, request.request_id or names.new_id()
        if options.get("upload"):
            request.upload = self._upload(request.spec)
        return request

    def _upload(self, spec: v1.Spec) -> str:
        with needing_packages("reading boxes to upload"):
            from anchorsmith.pipeline.reading import read_for_upload

            data = read_for_upload(spec)

        digest = hashlib.sha256(data).hexdigest()

        def chunks() -> Iterator[v1.UploadBoxesRequest]:
            for start in range(0, len(data), UPLOAD_CHUNK_BYTES):
                chunk = data[start : start + UPLOAD_CHUNK_BYTES]
                yield v1.UploadBoxesRequest(parent=self._parent, data=chunk, sha256=digest)

        return str(self._channel.call("UploadBoxes", chunks, UPLOAD_SECONDS).upload)

    def _result_name(self, name: str) -> str:
        if "/" in name and name.split("/")[2:3] != ["jobs"]:
            return name
        try:
            job = self.get(name)
        except InputError:
            # The result outlives its job, and shares its id.
            return names.anchor_set_of(self._full(name, "jobs"))
        if not succeeded(job).result_name:
            raise invalid(f"{job.name} has no anchors: it is unfinished, or it is not a fit")
        return job.result_name

    def _full(self, name: str, collection: str) -> str:
        return name if "/" in name else f"{self._parent}/{collection}/{name}"

    def _pages(self, method: str, request: Any, field: str) -> Iterator[Any]:
        request.parent = self._parent
        while True:
            page = self._call(method, request)
            yield from getattr(page, field)
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def _call(self, method: str, request: object) -> Any:
        return self._channel.call(method, lambda: request, self._timeout)


def succeeded(job: v1.Job) -> v1.Job:
    """Raises the error of a job that failed or was cancelled."""
    if job.state == v1.Job.FAILED:
        raise error_for(job.error.reason, job.error.message)
    if job.state == v1.Job.CANCELLED:
        raise ServiceError(Reason.CANCELLED, f"{job.name} was cancelled")
    return job


def _setting(name: str) -> str:
    return os.environ.get(f"ANCHORSMITH_{name}", "")


def _tls_setting() -> bool | None:
    if (text := _setting("TLS").strip().lower()) and text not in TRUTHS:
        raise invalid(f"ANCHORSMITH_TLS cannot be {text!r}; give true or false")
    return TRUTHS.get(text)


def _seconds_setting() -> float:
    text = _setting("CALL_SECONDS").strip() or "20"
    if not (re.fullmatch(r"\d{1,6}(\.\d+)?", text) and float(text)):
        raise invalid(f"ANCHORSMITH_CALL_SECONDS cannot be {text!r}; give a number above 0")
    return float(text)
