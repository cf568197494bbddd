"""Each stage of a job: fetch its inputs from scratch space, call the pipeline, name its outputs."""

from collections.abc import Callable

from anchorsmith import v1
from anchorsmith.dataset import codec
from anchorsmith.dataset.find.plan import plan
from anchorsmith.dataset.read.shard import read_shard
from anchorsmith.pipeline import stages
from anchorsmith.spec.resolve import sources
from anchorsmith.spec.tasks import task_of
from anchorsmith.tasks.base import Solutions, job_with_outcome, next_searches
from anchorsmith_worker import handover, reuse
from anchorsmith_worker.context import UnitContext
from anchorsmith_worker.outputs import JobOutput, UnitOutput
from anchorsmith_worker.pins import pins_of

Stage = v1.Progress
LEAST_UNIT_SECONDS = 0.015
"""A unit costs about 6 ms to send and to report."""


def listing(context: UnitContext) -> UnitOutput:
    if context.job.upload:
        return UnitOutput({}, Stage.COMPRESSING)
    spec = context.spec
    locator = context.locator
    pinned = context.pinned_splits()
    plans = []
    shards = []
    for location, splits in zip(sources(spec), pinned, strict=False):
        overview, own_shards = plan(location, spec, locator, splits)
        plans.append((overview, len(own_shards)))
        shards += own_shards
    scratch = {"plans": codec.encode(plans), "was_pinned": b"1" if any(pinned) else b"0"}

    # Another worker would have to scan an archive again. And in a backlog, where all workers are
    # busy anyway, sharing out two shards only makes the batch a tenth slower.
    is_archive = not any(locator.locate(shard.source)[0].cheap_to_open for shard in shards)
    if is_archive or (context.claim.is_from_long_queue and len(shards) <= 2):
        for i, shard in enumerate(shards):
            scratch[f"parts:{i}"] = codec.encode(read_shard(shard, spec, locator))
        return UnitOutput(scratch, Stage.COMPRESSING, reuse=locator.seen.reuse())
    for i, shard in enumerate(shards):
        scratch[f"shard:{i}"] = handover.pack(shard, locator.seen)
    return UnitOutput(scratch, Stage.READING, len(shards), reuse=locator.seen.reuse())


def reading(context: UnitContext) -> UnitOutput:
    locator = context.locator
    shard_field = f"shard:{context.index}"
    shard, locator.seen = handover.unpack(next(context.raw(shard_field)))
    parts = codec.encode(read_shard(shard, context.spec, locator))
    # The shard's list of files has served its purpose, and would count against Redis's memory.
    scratch = {f"parts:{context.index}": parts, shard_field: b""}
    return UnitOutput(scratch, Stage.COMPRESSING, reuse=locator.seen.reuse())


def compressing(context: UnitContext) -> UnitOutput | JobOutput:
    inputs = context.inputs
    cache_key = reuse.outcome_key(inputs)
    cached = reuse.cached_outcome(context, inputs, cache_key)
    if cached:
        return JobOutput(cached, pins_of(context.job, inputs), cache_key, cache_hit=True)
    # Only the outcome of a task that fits anchors is worth keeping.
    return _search_or_finish(context, {}, cache_key if task_of(inputs.spec).fits else "")


def searching(context: UnitContext) -> UnitOutput:
    unit = context.one("units", list[stages.Unit])[context.index]
    finalists = stages.run_unit(unit, context.search)
    scratch = {f"finalists:{context.index}": codec.encode(finalists)}
    return UnitOutput(scratch, Stage.SCORING, score=finalists[0].score)


def scoring(context: UnitContext) -> UnitOutput | JobOutput:
    units = context.one("units", list[stages.Unit])
    by_unit = context.gather("finalists", len(units), list[stages.Finalists])
    solutions = context.one("solutions", Solutions) | stages.winners(context.search, by_unit)
    return _search_or_finish(context, solutions, next(context.raw("cache_key")).decode())


def _search_or_finish(
    context: UnitContext, solutions: Solutions, cache_key: str
) -> UnitOutput | JobOutput:
    """Begins the task's next searches or, if it has no more, ends the job."""
    inputs = context.inputs
    searches = next_searches(inputs, solutions)
    if not searches:
        outcome = job_with_outcome(inputs, solutions)
        return JobOutput(outcome, pins_of(context.job, inputs), cache_key)
    units = stages.units(searches, LEAST_UNIT_SECONDS)
    scratch = {f"search:{name}": codec.encode(search) for name, search in searches.items()}
    scratch["units"] = codec.encode(units)
    scratch["solutions"] = codec.encode(solutions)
    scratch["cache_key"] = cache_key.encode()
    return UnitOutput(scratch, Stage.SEARCHING, len(units))


STAGES: dict[int, Callable[[UnitContext], UnitOutput | JobOutput]] = {
    Stage.LISTING: listing,
    Stage.READING: reading,
    Stage.COMPRESSING: compressing,
    Stage.SEARCHING: searching,
    Stage.SCORING: scoring,
}
