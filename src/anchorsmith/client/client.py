"""A typed client of the service."""

import hashlib
import logging
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from datetime import timedelta
from typing import Any, Self

from anchorsmith import v1
from anchorsmith.client.awaited import Awaited
from anchorsmith.client.channel import Channel
from anchorsmith.client.signals import exiting_on_sigterm
from anchorsmith.detectors.profiles import profile_name
from anchorsmith.errors import (
    InputError,
    Reason,
    ServiceError,
    error_for,
    invalid,
    needing_packages,
    printable,
    within,
)
from anchorsmith.results.earlier import is_name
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
    never answered; it comes from ANCHORSMITH_CALL_SECONDS, and is 20 by default. A call that
    finds the service `BUSY` is repeated for `busy_seconds`.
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
        busy_seconds: float = 0,
    ) -> None:
        self._timeout = timeout or _seconds_setting()
        self._parent = f"projects/{project or _setting('PROJECT') or '-'}"
        self._channel = Channel(
            server or _setting("SERVER") or names.DEFAULT_SERVER,
            _setting("TOKEN") if token is None else token,
            _tls_setting() if tls is None else tls,
            _setting("CA_CERT") if ca_cert is None else ca_cert,
            self._timeout,
            busy_seconds,
        )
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
        with exiting_on_sigterm():
            try:
                return self.wait(self.start(task, source, options), progress)
            except (KeyboardInterrupt, SystemExit):
                self.cancel_awaited()
                raise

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

        def request() -> v1.WatchJobRequest:
            # The snapshot that is known comes again at once, which shows that any outage is over.
            after = max(snapshot.revision - 1, 0)
            return v1.WatchJobRequest(name=snapshot.name, after_revision=after)

        _log_obstacle(snapshot, "")
        yield snapshot
        while snapshot.state not in FINISHED:
            for newer in self._channel.replies("WatchJob", request):
                if newer != snapshot:
                    _log_obstacle(newer, snapshot.obstacle)
                    snapshot = newer
                    yield snapshot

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

    def result(self, name: str, detector: str = "") -> Result:
        """By its own name, its job's, or its version's full name.

        Of a version, it is the newest result for `detector` if there is one, and else the newest.
        """
        if not names.is_version(name):
            request = v1.GetAnchorSetRequest(name=self._result_name(name))
            return Result(self._call("GetAnchorSet", request))
        dataset, version = names.dataset_and_version(name)
        listing = v1.ListAnchorSetsRequest(
            parent=names.project_of(name), dataset=dataset, version=version
        )
        newest_first = list(self._pages("ListAnchorSets", listing, "anchor_sets"))
        if not newest_first:
            # This raises if there is no such version at all.
            empty = self._version(name)
            raise InputError(Reason.NOT_FOUND, f"{empty.name} has no result; fit it first")
        wanted = detector and profile_name(detector)
        matching = (each for each in newest_first if wanted in ("", each.spec.detector))
        return Result(next(matching, newest_first[0]))

    def find_result(self, reference: Result | Location, options: Mapping[str, Any]) -> Result:
        if isinstance(reference, str) and not os.path.exists(reference):
            if options.get("dataset") and not is_name(reference):
                reference = names.version_name(self._parent, options["dataset"], reference)
            if is_name(reference):
                return self.result(reference, options.get("detector") or "")
        return super().find_result(reference, options)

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
                request = v1.DeleteDatasetVersionRequest(name=name, force=force)
                self._call("DeleteDatasetVersion", request)
            case _:
                raise invalid("give the full name of a job, a result or a version: projects/...")

    def purge(
        self,
        *,
        dataset: str = "",
        older_than_days: float | None = None,
        labels: Mapping[str, str] | None = None,
        keep: int | None = None,
        everything: bool = False,
        force: bool = False,
    ) -> list[str]:
        """Name the results, versions and finished jobs that match all that is given.

        They are deleted only with `force`. `keep` spares the newest versions of each dataset, and
        whatever has no version. `everything` is needed if nothing narrows the choice.
        """
        if keep is not None:
            within("keep", keep, 1, 10**9)
        request = v1.PurgeRequest(
            parent=self._parent,
            dataset=dataset,
            labels=labels,
            keep_versions=keep,
            everything=everything,
            force=force,
        )
        if older_than_days is not None:
            within("older_than_days", older_than_days, 0, 10**6)
            request.older_than.FromTimedelta(timedelta(older_than_days))
        replies = self._channel.replies("Purge", lambda: request)
        # A listing that was cut starts again, and so repeats names.
        return list(dict.fromkeys(name for reply in replies for name in reply.names))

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
        if task == v1.Spec.COMPARE and options.get("dataset"):
            options = dict(options)
            dataset = options.pop("dataset")
            source = names.version_name(self._parent, dataset, source)
            options["other"] = names.version_name(self._parent, dataset, options.get("other"))
        request = to_request(source, options, task)
        request.parent = self._parent
        request.request_id = request.request_id or names.new_id()
        if options.get("upload"):
            request.upload = self._upload(request.spec)
        return request

    def _upload(self, sent: v1.Spec) -> str:
        """Reads the boxes here and sends them. Returns the upload's id."""
        spec = copy(sent)
        for field in ("source", "other"):
            name = getattr(spec, field)
            if names.is_version(name):
                setattr(spec, field, self._version(name).source)
        with needing_packages("reading boxes to upload"):
            from anchorsmith.pipeline.reading import read_for_upload

            data = read_for_upload(spec)
        digest = hashlib.sha256(data).hexdigest()

        def chunks() -> Iterator[v1.UploadBoxesRequest]:
            for start in range(0, len(data), UPLOAD_CHUNK_BYTES):
                chunk = data[start : start + UPLOAD_CHUNK_BYTES]
                yield v1.UploadBoxesRequest(parent=self._parent, data=chunk, sha256=digest)

        return str(next(self._channel.replies("UploadBoxes", chunks, UPLOAD_SECONDS)).upload)

    def _version(self, name: str) -> Any:
        return self._call("GetDatasetVersion", v1.GetDatasetVersionRequest(name=name))

    def _result_name(self, name: str) -> str:
        """Returns the name of a job's result. A result's own name comes back as it is."""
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
        request.parent = request.parent or self._parent
        while True:
            page = self._call(method, request)
            yield from getattr(page, field)
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def _call(self, method: str, request: object) -> Any:
        return next(self._channel.replies(method, lambda: request, self._timeout))


def succeeded(job: v1.Job) -> v1.Job:
    """Raises the error of a job that failed or was cancelled."""
    if job.state == v1.Job.FAILED:
        raise error_for(job.error.reason, job.error.message)
    if job.state == v1.Job.CANCELLED:
        raise ServiceError(Reason.CANCELLED, f"{job.name} was cancelled")
    return job


def _log_obstacle(job: v1.Job, before: str) -> None:
    if job.obstacle not in ("", before):
        log.warning("The job waits: %s.", printable(job.obstacle))


def _setting(name: str) -> str:
    return os.environ.get(f"ANCHORSMITH_{name}", "")


def _tls_setting() -> bool | None:
    text = _setting("TLS").strip().lower()
    if text and text not in TRUTHS:
        raise invalid(f"ANCHORSMITH_TLS cannot be {text!r}; give true or false")
    return TRUTHS.get(text)


def _seconds_setting() -> float:
    text = _setting("CALL_SECONDS").strip() or "20"
    if not (re.fullmatch(r"\d{1,6}(\.\d+)?", text) and float(text)):
        raise invalid(f"ANCHORSMITH_CALL_SECONDS cannot be {text!r}; give a number above 0")
    return float(text)
