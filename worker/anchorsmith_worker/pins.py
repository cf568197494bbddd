"""What a job holds its dataset versions to. `jobstore/lua/pins.lua` keeps and compares the pins."""

import json

from anchorsmith import v1
from anchorsmith.dataset.digest import to_hex
from anchorsmith.dataset.resize import needs_image_sizes
from anchorsmith.revisions import READING_REVISION
from anchorsmith.tasks.base import Inputs


def versions_of(job: v1.Job) -> list[str]:
    """The version of each of the job's sources, or "" for a source that has none."""
    return [job.dataset_version, job.other_version]


def pins_of(job: v1.Job, inputs: Inputs) -> str:
    """Returns a JSON list with a pin for each version that the job read.

    Data that is not fit for use pins nothing, so that it can be mended under the same version.
    """
    pins = [
        _pin(version, inputs, source)
        for source, version in enumerate(versions_of(job))
        if version and not inputs.fault(source)
    ]
    return json.dumps(pins)


def _pin(version: str, inputs: Inputs, source: int) -> dict[str, object]:
    spec = inputs.spec
    reading = inputs.reading(source)
    digests = reading.digests()

    # What depends on options is kept under those options, and compared only where they are equal.
    findings = {
        f"split {READING_REVISION} {spec.split}": to_hex(part.digest for part in reading.chosen())
    }
    size = spec.image_size
    size_options = f"{needs_image_sizes(True, spec)} {spec.sizes_from} {size.width}x{size.height}"
    for split, sizes_digest in reading.digests(lambda part: part.sizes_digest).items():
        findings[f"sizes {READING_REVISION} {digests[split]} {size_options}"] = sizes_digest

    return {
        "version": version,
        "digests": digests,
        "findings": findings,
        "declared_splits": reading.overview.declared_splits,
        "reading_revision": READING_REVISION,
        "source": reading.overview.source,
        "is_recorded": bool(spec.other),
    }
