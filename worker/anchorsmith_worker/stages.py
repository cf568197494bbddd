"""Each stage of a job: fetch its inputs from scratch space, call the pipeline, name its outputs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from anchorsmith import pipeline, v1
from anchorsmith.dataset.part import Overview, Part, Reading
from anchorsmith.dataset.plan import plan
from anchorsmith.dataset.shard import read_shard
from anchorsmith.engine.goal import Candidate, Search
from anchorsmith.engine.search import estimate, run_restarts
from anchorsmith.jobs.store import JobStore
from anchorsmith.jobs.unit import Attempt
from anchorsmith.storage.locate import Locator
from anchorsmith_worker import codec

T = TypeVar("T")


@dataclass(frozen=True)
class Output:
    scratch: dict[str, bytes]
    next_units: int = 1
    score: float | None = None


class Work:
    """What one attempt at a unit can see."""

    def __init__(self, attempt: Attempt, store: JobStore, locator: Locator) -> None:
        self.spec, self.index, self.locator = attempt.job.resolved_spec, attempt.unit.index, locator
        self._job, self._store = attempt.unit.job, store

    def raw(self, field: str) -> bytes:
        return next(self._store.scratch(self._job, [field]))

    def one(self, field: str, shape: type[T]) -> T:
        return codec.decode(self.raw(field), shape)

    def gather(self, field: str, units: int, shape: type[T]) -> Iterator[T]:
        for data in self._store.scratch(self._job, [f"{field}:{i}" for i in range(units)]):
            yield codec.decode(data, shape)

    def inputs(self) -> pipeline.Inputs:
        overview, shards = self.one("plan", tuple[Overview, int])
        parts = [part for some in self.gather("parts", shards, list[Part]) for part in some]
        return pipeline.Inputs.of(self.spec, [Reading(overview, parts)])


def listing(work: Work) -> Output:
    overview, shards = plan(work.spec, work.locator)
    scratch = {f"shard:{i}": codec.encode_shard(shard) for i, shard in enumerate(shards)}
    return Output({**scratch, "plan": codec.encode((overview, len(shards)))}, len(shards))


def reading(work: Work) -> Output:
    shard = codec.decode_shard(work.raw(f"shard:{work.index}"))
    return Output({f"parts:{work.index}": codec.encode(read_shard(shard, work.spec, work.locator))})


def compressing(work: Work) -> Output | v1.Job:
    searches = pipeline.compress(work.inputs())
    if isinstance(searches, v1.Job):
        return searches
    scratch = {f"search:{i}": codec.encode(search) for i, search in enumerate(searches)}
    scratch["searches"] = codec.encode(len(searches))
    return Output(scratch, len(pipeline.units(len(searches), work.spec)))


def searching(work: Work) -> Output:
    place, restarts = pipeline.units(work.one("searches", int), work.spec)[work.index]
    search = work.one(f"search:{place}", Search)
    found = run_restarts(search, restarts)
    score = estimate(search, found[0]) if place == 0 else None
    return Output({f"found:{work.index}": codec.encode(found)}, score=score)


def scoring(work: Work) -> v1.Job:
    searches = list(work.gather("search", work.one("searches", int), Search))
    by_unit = work.gather("found", len(pipeline.units(len(searches), work.spec)), list[Candidate])
    return pipeline.finish(work.inputs(), searches, list(by_unit))


# A stage that returns a job ends it with that job's outcome.
STAGES: dict[int, Callable[[Work], Output | v1.Job]] = {
    v1.Progress.LISTING: listing,
    v1.Progress.READING: reading,
    v1.Progress.COMPRESSING: compressing,
    v1.Progress.SEARCHING: searching,
    v1.Progress.SCORING: scoring,
}
