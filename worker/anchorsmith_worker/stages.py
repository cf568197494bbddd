"""Each stage of a job: fetch its inputs from scratch space, call the pipeline, name its outputs."""

from collections.abc import Callable

from anchorsmith import pipeline, v1
from anchorsmith.dataset import codec, upload
from anchorsmith.dataset.plan import plan
from anchorsmith.dataset.shard import read_shard
from anchorsmith.engine.goal import Candidate, Search
from anchorsmith.engine.search import estimate, run_restarts
from anchorsmith.jobs.attempts import Ending, Output
from anchorsmith.spec import sources
from anchorsmith.storage.base import Witness
from anchorsmith_worker import reuse
from anchorsmith_worker.work import Work

Stage = v1.Progress
Units = list[tuple[int, int, int]]


def listing(work: Work) -> Output:
    job = work.job
    ready = (
        upload.unpack(work.caches.upload(job.upload), work.spec)
        if job.upload
        else reuse.kept_boxes(work)
    )
    if ready:
        scratch = {f"parts:{i}": codec.encode(each.parts) for i, each in enumerate(ready)}
        scratch["plans"] = codec.encode([(each.overview, 1) for each in ready])
        return Output({**scratch, "listed": codec.encode((None, 0))}, Stage.COMPRESSING)

    plans = [plan(location, work.spec, work.locator) for location in sources(work.spec)]
    shards = [shard for _, some in plans for shard in some]
    scratch = {f"shard:{i}": codec.encode_shard(shard) for i, shard in enumerate(shards)}
    scratch["plans"] = codec.encode([(overview, len(some)) for overview, some in plans])
    scratch["listed"] = codec.encode((work.locator.witness(), len(shards)))
    return Output(scratch, Stage.READING, len(shards))


def reading(work: Work) -> Output:
    shard = codec.decode_shard(work.raw(f"shard:{work.index}"))
    parts = codec.encode(read_shard(shard, work.spec, work.locator))
    # The shard's list of files has served its purpose, and would count against Redis's memory.
    outputs = {"parts": parts, "seen": codec.encode((work.locator.witness(),)), "shard": b""}
    return Output(
        {f"{name}:{work.index}": data for name, data in outputs.items()}, Stage.COMPRESSING
    )


def compressing(work: Work) -> Output | Ending:
    inputs = work.inputs()
    witness, shards = work.one("listed", tuple[Witness | None, int])
    if witness:
        later = [each for (each,) in work.gather("seen", shards, tuple[Witness | None])]
        reuse.keep_boxes(work, [witness, *later], inputs.readings)

    cache_key = reuse.outcome_key(inputs)
    if cached := reuse.cached_outcome(work, inputs, cache_key):
        return Ending(cached, inputs.readings[0].digests(), cache_key, cache_hit=True)
    searches = pipeline.compress(inputs)
    if isinstance(searches, v1.Job):
        faulty = searches.inspection.HasField("fault")
        return Ending(searches, {} if faulty else inputs.readings[0].digests())
    units = pipeline.units(searches)
    scratch = {f"search:{i}": codec.encode(search) for i, search in enumerate(searches)}
    scratch |= {"units": codec.encode(units), "cache_key": cache_key.encode()}
    return Output(scratch, Stage.SEARCHING, len(units))


def searching(work: Work) -> Output:
    place, first, end = work.one("units", Units)[work.index]
    search = work.one(f"search:{place}", Search)
    found = run_restarts(search, range(first, end))
    score = estimate(search, found[0]) if place == 0 else None
    return Output({f"found:{work.index}": codec.encode(found)}, Stage.SCORING, score=score)


def scoring(work: Work) -> Ending:
    units, inputs = work.one("units", Units), work.inputs()
    searches = list(work.gather("search", units[-1][0] + 1, Search))
    outcome = pipeline.finish(
        inputs, searches, list(work.gather("found", len(units), list[Candidate]))
    )
    return Ending(outcome, inputs.readings[0].digests(), work.raw("cache_key").decode())


STAGES: dict[int, Callable[[Work], Output | Ending]] = {
    Stage.LISTING: listing,
    Stage.READING: reading,
    Stage.COMPRESSING: compressing,
    Stage.SEARCHING: searching,
    Stage.SCORING: scoring,
}
