"""Each stage of a job: fetch its inputs from scratch space, call the pipeline, name its outputs."""

from collections.abc import Callable

from anchorsmith import v1
from anchorsmith.dataset import codec
from anchorsmith.dataset.find.plan import plan
from anchorsmith.dataset.read.shard import read_shard
from anchorsmith.pipeline import stages
from anchorsmith.spec.resolve import sources
from anchorsmith.spec.tasks import task_of
from anchorsmith.tasks.base import Searches, Solutions, job_with_outcome, module_of
from anchorsmith_worker import handover, reuse
from anchorsmith_worker.context import UnitContext
from anchorsmith_worker.outputs import JobOutput, UnitOutput
from anchorsmith_worker.pins import pins_of

Stage = v1.Progress
LEAST_UNIT_SECONDS = 0.015
"""A unit costs about 3 ms to send and to report."""


def listing(context: UnitContext) -> UnitOutput:
    job, locator = context.job, context.locator
    if job.upload:
        return UnitOutput({}, Stage.COMPRESSING)

    pinned = context.pinned_splits()
    plans = [
        plan(location, context.spec, locator, splits)
        for location, splits in zip(sources(context.spec), pinned, strict=False)
    ]
    shards = [shard for _, some in plans for shard in some]
    scratch = {"plans": codec.encode([(overview, len(some)) for overview, some in plans])}
    scratch["was_pinned"] = b"1" if any(pinned) else b"0"
    # Another worker would have to scan an archive again. And in a backlog, where all workers are
    # busy anyway, sharing out two shards only makes the batch a tenth slower.
    is_archive = not any(locator.locate(shard.source)[0].cheap_to_open for shard in shards)
    if is_archive or (":long:" in context.claim.queue and len(shards) <= 2):
        for i, shard in enumerate(shards):
            scratch[f"parts:{i}"] = codec.encode(read_shard(shard, context.spec, locator))
        return UnitOutput(scratch, Stage.COMPRESSING, reuse=locator.seen.reuse())
    for i, shard in enumerate(shards):
        scratch[f"shard:{i}"] = handover.pack(shard, locator.seen)
    return UnitOutput(scratch, Stage.READING, len(shards), reuse=locator.seen.reuse())


def reading(context: UnitContext) -> UnitOutput:
    locator, index = context.locator, context.index
    shard, locator.seen = handover.unpack(next(context.raw(f"shard:{index}")))
    parts = codec.encode(read_shard(shard, context.spec, locator))
    # The shard's list of files has served its purpose, and would count against Redis's memory.
    scratch = {f"parts:{index}": parts, f"shard:{index}": b""}
    return UnitOutput(scratch, Stage.COMPRESSING, reuse=locator.seen.reuse())


def compressing(context: UnitContext) -> UnitOutput | JobOutput:
    inputs = context.inputs
    cache_key = reuse.outcome_key(inputs)
    if cached := reuse.cached_outcome(context, inputs, cache_key):
        return JobOutput(cached, pins_of(context.job, inputs), cache_key, cache_hit=True)
    if not (searches := module_of(inputs.spec).searches(inputs)):
        kept_under = cache_key if task_of(inputs.spec).fits else ""
        return JobOutput(job_with_outcome(inputs, {}), pins_of(context.job, inputs), kept_under)
    return _begin_searching(searches, {}, cache_key.encode())


def _begin_searching(searches: Searches, earlier: Solutions, cache_key: bytes) -> UnitOutput:
    units = stages.units(searches, LEAST_UNIT_SECONDS)
    scratch = {f"search:{name}": codec.encode(search) for name, search in searches.items()}
    scratch |= {"units": codec.encode(units), "solutions": codec.encode(earlier)}
    return UnitOutput(scratch | {"cache_key": cache_key}, Stage.SEARCHING, len(units))


def searching(context: UnitContext) -> UnitOutput:
    unit = context.one("units", list[stages.Unit])[context.index]
    finalists = stages.run_unit(unit, context.search)
    scratch = {f"finalists:{context.index}": codec.encode(finalists)}
    return UnitOutput(scratch, Stage.SCORING, score=finalists[0].score)


def scoring(context: UnitContext) -> UnitOutput | JobOutput:
    units, inputs = context.one("units", list[stages.Unit]), context.inputs
    by_unit = context.gather("finalists", len(units), list[stages.Finalists])
    solutions = context.one("solutions", Solutions) | stages.winners(context.search, by_unit)
    cache_key = next(context.raw("cache_key"))
    if later := stages.later_searches(inputs, solutions):
        return _begin_searching(later, solutions, cache_key)
    return JobOutput(
        job_with_outcome(inputs, solutions), pins_of(context.job, inputs), cache_key.decode()
    )


STAGES: dict[int, Callable[[UnitContext], UnitOutput | JobOutput]] = {
    Stage.LISTING: listing,
    Stage.READING: reading,
    Stage.COMPRESSING: compressing,
    Stage.SEARCHING: searching,
    Stage.SCORING: scoring,
}
