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
from anchorsmith.options import LOCATIONS
from anchorsmith.pipeline import Inputs
from anchorsmith.result import Result
from anchorsmith.spec import reading_key
from anchorsmith.storage.base import Witness
from anchorsmith.storage.locate import Locator
from anchorsmith.tasks.charts import worst_boxes
from anchorsmith.tasks.scoring import tally_on
from anchorsmith_worker.work import Work


def kept_boxes(work: Work) -> list[Reading] | None:
    if not (data := work.caches.boxes(_boxes_key(work))):
        return None
    try:
        witness, readings = codec.decode(data, tuple[Witness, list[Reading]])
        return readings if Locator(work.roots).confirms(witness) else None
    except (InputError, msgspec.DecodeError):
        return None


def keep_boxes(work: Work, witnesses: list[Witness | None], readings: list[Reading]) -> None:
    if None in witnesses:
        return
    seen = {pair for witness in witnesses if witness for pair in witness.items()}
    witness, budget = dict(seen), work.settings.kept_boxes_bytes
    least_bytes = sum(p.boxes.sizes.nbytes for r in readings for p in r.parts if p.boxes)
    # Looking again shows that nothing changed between the listing and the reading.
    if len(witness) == len(seen) and least_bytes < budget and Locator(work.roots).confirms(witness):
        work.caches.keep_boxes(_boxes_key(work), codec.encode((witness, readings)), budget)


def outcome_key(inputs: Inputs) -> str:
    """Of the content, the spec apart from where the content is, and the algorithm's revision."""
    spec = v1.Spec()
    spec.MergeFrom(inputs.spec)
    for field in LOCATIONS:
        spec.ClearField(field)
    contents = [digest.of_boxes(p.boxes for p in r.chosen() if p.boxes) for r in inputs.readings]
    contents += [digest.to_hex(p.digest for p in r.chosen()) for r in inputs.readings]
    text = f"{ALGORITHM_REVISION} {contents}".encode() + spec.SerializeToString(deterministic=True)
    return hashlib.sha256(text).hexdigest()


def cached_outcome(work: Work, inputs: Inputs, cache_key: str) -> v1.Job | None:
    """With this job's names of files and places. If none differs, it is the same result."""
    if not (outcome := work.caches.outcome(cache_key)):
        return None
    before = outcome.SerializeToString(deterministic=True)
    held = getattr(outcome, outcome.WhichOneof("outcome") or "")
    held.spec.CopyFrom(inputs.spec)
    describing = (held.a, held.b) if outcome.HasField("comparison") else (held,)
    for source, holder in enumerate(describing):
        holder.dataset.CopyFrom(inputs.sample(source).dataset)
    if outcome.HasField("result"):
        scored = tally_on(inputs.sample(), Result(held).anchors, inputs.spec)
        del held.charts.worst[:]
        held.charts.worst.extend(worst_boxes(inputs.sample(), scored))
        held.dataset_version = work.job.dataset_version
        if outcome.SerializeToString(deterministic=True) != before:
            held.ClearField("name")
    return outcome


def _boxes_key(work: Work) -> str:
    roots = work.roots.places if work.roots else []
    return hashlib.sha256(f"{roots} {reading_key(work.spec)}".encode(errors="replace")).hexdigest()
