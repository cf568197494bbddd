"""Outcomes that need not be made again."""

import hashlib

from anchorsmith import v1
from anchorsmith.dataset import digest
from anchorsmith.revisions import ALGORITHM_REVISION
from anchorsmith.spec.options import LOCATIONS
from anchorsmith.spec.tasks import task_of
from anchorsmith.tasks.base import Inputs, module_of
from anchorsmith_worker.context import UnitContext


def outcome_key(inputs: Inputs) -> str:
    """Of the content, the spec apart from where the content is, and the algorithm's revision."""
    spec = v1.Spec()
    spec.MergeFrom(inputs.spec)
    for field in LOCATIONS:
        spec.ClearField(field)
    contents = [
        digest.to_hex(p.boxes.digest() for p in r.chosen() if p.boxes) for r in inputs.readings
    ]
    contents += [digest.to_hex(p.digest for p in r.chosen()) for r in inputs.readings]
    text = f"{ALGORITHM_REVISION} {contents}".encode() + spec.SerializeToString(deterministic=True)
    return hashlib.sha256(text).hexdigest()


def cached_outcome(context: UnitContext, inputs: Inputs, cache_key: str) -> v1.Job | None:
    """With this job's names of files and places."""
    if not (outcome := context.cached_outcome(cache_key)):
        return None
    module_of(inputs.spec).relabel(getattr(outcome, task_of(inputs.spec).outcome), inputs)
    return outcome
