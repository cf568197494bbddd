"""Turns a request into a job, or refuses it."""

import re

from anchorsmith import v1
from anchorsmith.errors import invalid
from anchorsmith.spec import names
from anchorsmith.spec.options import LOCATIONS
from anchorsmith.spec.resolve import resolve
from anchorsmith.storage.roots import Roots

MOST_LABELS = 64
LONGEST_TIMEOUT_SECONDS = 30 * 24 * 3600


def new_job(request: v1.CreateJobRequest, project: str, roots: Roots | None) -> v1.Job:
    """`roots` lets the front refuse a path early. The workers enforce them again."""
    spec = resolve(request.spec)
    if not spec.source:
        raise invalid("the source is empty; name a dataset's folder or file")
    if request.upload and not re.fullmatch("[0-9a-f]{64}", request.upload):
        raise invalid("upload must be what UploadBoxes returned")
    if roots and not request.upload:
        for location in filter(None, (getattr(spec, field) for field in LOCATIONS)):
            roots.check(roots.absolute(location))

    if len(request.request_id) > 256:
        raise invalid("request_id must be at most 256 characters")
    if len(request.labels) > MOST_LABELS or any(
        not k or len(k + v) > 512 for k, v in request.labels.items()
    ):
        raise invalid(
            f"give at most {MOST_LABELS} labels, each with a name, of 512 characters at most"
        )
    seconds = request.timeout.seconds + request.timeout.nanos / 1e9
    if request.HasField("timeout") and not 0.001 <= seconds <= LONGEST_TIMEOUT_SECONDS:
        raise invalid("timeout must be from a millisecond to 30 days")
    if request.dataset and (not request.version or spec.other):
        raise invalid("a dataset needs a version, and a comparison takes neither")

    job = v1.Job(
        name=f"{project}/jobs/{names.new_id()}",
        spec=request.spec,
        resolved_spec=spec,
        labels=request.labels,
        upload=request.upload,
        repin=request.repin,
        timeout=request.timeout if seconds else None,
    )
    if request.dataset or request.version:
        job.dataset_version = names.narrowest(project, request.dataset, request.version)
    job.create_time.GetCurrentTime()
    return job
