"""Each stage of a job: fetch its inputs from scratch space, call the pipeline, name its outputs."""

from collections.abc import Callable

from anchorsmith import v1
from anchorsmith.dataset import codec, upload
from anchorsmith.dataset.find.plan import plan
from anchorsmith.dataset.read.shard import read_shard
from anchorsmith.pipeline import stages
from anchorsmith.server.jobs.attempts import JobOutput, UnitOutput
from anchorsmith.spec.resolve import sources
from anchorsmith.spec.tasks import task_of
from anchorsmith.storage.base import StoreAnswers
from anchorsmith.tasks.base import job_with_outcome, module_of
from anchorsmith_worker import reuse
from anchorsmith_worker.context import UnitContext

Stage = v1.Progress


def listing(context: UnitContext) -> UnitOutput:
    job = context.job
    ready = (
        upload.unpack(context.caches.upload(job.upload), context.spec)
        if job.upload
        else reuse.kept_boxes(context)
    )
    if ready:
        scratch = {f"parts:{i}": codec.encode(each.parts) for i, each in enumerate(ready)}
        scratch["plans"] = codec.encode([(each.overview, 1) for each in ready])
        return UnitOutput({**scratch, "listed": codec.encode((None, 0))}, Stage.COMPRESSING)

    plans = [plan(location, context.spec, context.locator) for location in sources(context.spec)]
    shards = [shard for _, some in plans for shard in some]
    scratch = {f"shard:{i}": codec.encode_shard(shard) for i, shard in enumerate(shards)}
    scratch["plans"] = codec.encode([(overview, len(some)) for overview, some in plans])
    scratch["listed"] = codec.encode((context.locator.answers(), len(shards)))
    return UnitOutput(scratch, Stage.READING, len(shards))


def reading(context: UnitContext) -> UnitOutput:
    shard = codec.decode_shard(context.raw(f"shard:{context.index}"))
    parts = codec.encode(read_shard(shard, context.spec, context.locator))
    # The shard's list of files has served its purpose, and would count against Redis's memory.
    outputs = {"parts": parts, "seen": codec.encode((context.locator.answers(),)), "shard": b""}
    return UnitOutput(
        {f"{name}:{context.index}": data for name, data in outputs.items()}, Stage.COMPRESSING
    )


def compressing(context: UnitContext) -> UnitOutput | JobOutput:
    inputs = context.inputs()
    answers, shards = context.one("listed", tuple[StoreAnswers | None, int])
    if answers:
        later = [each for (each,) in context.gather("seen", shards, tuple[StoreAnswers | None])]
        reuse.keep_boxes(context, [answers, *later], inputs.readings)

    cache_key = reuse.outcome_key(inputs)
    if cached := reuse.cached_outcome(context, inputs, cache_key):
        return JobOutput(cached, inputs.digests(), cache_key, cache_hit=True)
    if not (searches := module_of(inputs.spec).searches(inputs)):
        kept_under = cache_key if task_of(inputs.spec).fits else ""
        return JobOutput(job_with_outcome(inputs, {}), inputs.digests(), kept_under)
    units = stages.units(searches)
    scratch = {f"search:{name}": codec.encode(search) for name, search in searches.items()}
    scratch |= {"units": codec.encode(units), "cache_key": cache_key.encode()}
    return UnitOutput(scratch, Stage.SEARCHING, len(units))


def searching(context: UnitContext) -> UnitOutput:
    unit = context.one("units", list[stages.Unit])[context.index]
    finalists = stages.run_unit(unit, context.search)
    scratch = {f"finalists:{context.index}": codec.encode(finalists)}
    return UnitOutput(scratch, Stage.SCORING, score=finalists[0].score)


def scoring(context: UnitContext) -> JobOutput:
    units, inputs = context.one("units", list[stages.Unit]), context.inputs()
    by_unit = context.gather("finalists", len(units), list[stages.Finalists])
    outcome = stages.finish(inputs, context.search, by_unit)
    return JobOutput(outcome, inputs.digests(), context.raw("cache_key").decode())


STAGES: dict[int, Callable[[UnitContext], UnitOutput | JobOutput]] = {
    Stage.LISTING: listing,
    Stage.READING: reading,
    Stage.COMPRESSING: compressing,
    Stage.SEARCHING: searching,
    Stage.SCORING: scoring,
}
