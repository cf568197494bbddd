"""Boxes and outcomes that need not be made again. Neither is ever stale.

Local files are always read again, since size and time prove nothing. Boxes from an object store
are used again only if every listing that led to them still gives the same names and ETags.
"""

import hashlib

import msgspec

from anchorsmith import v1
from anchorsmith.dataset import codec, digest
from anchorsmith.dataset.part import Reading
from anchorsmith.engine.search import ALGORITHM_REVISION
from anchorsmith.errors import InputError
from anchorsmith.spec.options import LOCATIONS
from anchorsmith.spec.resolve import reading_key
from anchorsmith.spec.tasks import task_of
from anchorsmith.storage.base import StoreAnswers
from anchorsmith.storage.locate import Locator
from anchorsmith.tasks.base import Inputs, module_of
from anchorsmith_worker.context import UnitContext


def kept_boxes(context: UnitContext) -> list[Reading] | None:
    if not (data := context.caches.boxes(_boxes_key(context))):
        return None
    try:
        answers, readings = codec.decode(data, tuple[StoreAnswers, list[Reading]])
        return readings if Locator(context.roots).confirms(answers) else None
    except (InputError, msgspec.DecodeError):
        return None


def keep_boxes(
    context: UnitContext, all_answers: list[StoreAnswers | None], readings: list[Reading]
) -> None:
    if None in all_answers:
        return
    seen = {pair for answers in all_answers if answers for pair in answers.items()}
    answers, budget = dict(seen), context.settings.kept_boxes_bytes
    least_bytes = sum(p.boxes.sizes.nbytes for r in readings for p in r.parts if p.boxes)
    # Looking again shows that nothing changed between the listing and the reading.
    if (
        len(answers) == len(seen)
        and least_bytes < budget
        and Locator(context.roots).confirms(answers)
    ):
        context.caches.keep_boxes(_boxes_key(context), codec.encode((answers, readings)), budget)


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
    """With this job's names of files and places. If none differs, it is the same result."""
    if not (outcome := context.caches.outcome(cache_key)):
        return None
    before = outcome.SerializeToString(deterministic=True)
    module_of(inputs.spec).relabel(getattr(outcome, task_of(inputs.spec).outcome), inputs)
    if outcome.HasField("result"):
        outcome.result.dataset_version = context.job.dataset_version
        if outcome.SerializeToString(deterministic=True) != before:
            outcome.result.ClearField("name")
    return outcome


def _boxes_key(context: UnitContext) -> str:
    roots = context.roots.places if context.roots else []
    return hashlib.sha256(
        f"{roots} {reading_key(context.spec)}".encode(errors="replace")
    ).hexdigest()
