"""Turns a request into a job, or refuses it."""

import re

from anchorsmith import v1
from anchorsmith.errors import invalid
from anchorsmith.spec import names
from anchorsmith.spec.options import LOCATIONS
from anchorsmith.spec.resolve import resolve
from anchorsmith.storage.roots import Roots
from anchorsmith_service.access import Caller
from anchorsmith_service.catalog import Catalog

MOST_LABELS = 64
LONGEST_LABEL = 512
LONGEST_REQUEST_ID = 256
LONGEST_TIMEOUT_SECONDS = 30 * 24 * 3600


def new_job(
    request: v1.CreateJobRequest, caller: Caller, roots: Roots | None, catalog: Catalog
) -> v1.Job:
    """`roots` lets the front refuse a path early. The workers enforce them again."""
    _check_request(request)
    project = caller.name(request.parent)
    job = v1.Job(
        name=f"{project}/jobs/{names.new_id()}",
        creator=caller.token_name,
        spec=request.spec,
        labels=request.labels,
        upload=request.upload,
        repin=request.repin,
        timeout=request.timeout if request.HasField("timeout") else None,
    )
    job.create_time.GetCurrentTime()

    def recorded(source: str) -> tuple[str, str]:
        """Returns the place to read, and the version that `source` names, if it names one."""
        if not names.is_version(source):
            return source, ""
        version = catalog.version(caller.name(source, "datasets", "versions"))
        if not version.source:
            raise invalid(f"{version.name} has no record of its source; give the source itself")
        return version.source, version.name

    spec = job.spec
    spec.source, job.dataset_version = recorded(spec.source)
    spec.other, job.other_version = recorded(spec.other)
    if request.dataset or request.version:
        if spec.other or job.dataset_version:
            raise invalid("a comparison, or a source that is a version, takes no further version")
        if not request.version:
            raise invalid("a dataset needs a version; give --version too")
        job.dataset_version = names.narrowest(project, request.dataset, request.version)

    job.resolved_spec.CopyFrom(resolve(spec))
    if not spec.source:
        raise invalid("the source is empty; name a dataset's folder or file")
    if roots and not request.upload:
        for field in LOCATIONS:
            if location := getattr(spec, field):
                roots.check(roots.absolute(location))
    return job


def _check_request(request: v1.CreateJobRequest) -> None:
    if request.upload and not re.fullmatch("[0-9a-f]{64}", request.upload):
        raise invalid("upload must be what UploadBoxes returned")
    if len(request.request_id) > LONGEST_REQUEST_ID:
        raise invalid(f"request_id must be at most {LONGEST_REQUEST_ID} characters")
    labels = request.labels
    longest = max((len(name + value) for name, value in labels.items()), default=0)
    if len(labels) > MOST_LABELS or "" in labels or longest > LONGEST_LABEL:
        raise invalid(
            f"give at most {MOST_LABELS} labels, each with a name, of {LONGEST_LABEL} characters "
            "at most"
        )
    seconds = request.timeout.seconds + request.timeout.nanos / 1e9
    if request.HasField("timeout") and not 0.001 <= seconds <= LONGEST_TIMEOUT_SECONDS:
        raise invalid("timeout must be from a millisecond to 30 days")
