"""Each stage of a job: fetch its inputs from scratch space, call the pipeline, name its outputs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import TypeVar

from anchorsmith import pipeline, v1
from anchorsmith.dataset.part import Overview, Part, Reading
from anchorsmith.dataset.plan import plan
from anchorsmith.dataset.shard import read_shard
from anchorsmith.engine.goal import Candidate, Search
from anchorsmith.engine.search import estimate, run_restarts
from anchorsmith.jobs.store import JobStore
from anchorsmith.jobs.unit import Attempt
from anchorsmith.spec import sources
from anchorsmith.storage.locate import Locator
from anchorsmith_worker import codec

T = TypeVar("T")
Units = list[tuple[int, int, int]]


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
        plans = self.one("plans", list[tuple[Overview, int]])
        shards = self.gather("parts", sum(count for _, count in plans), list[Part])
        readings = [Reading(o, list(chain.from_iterable(islice(shards, n)))) for o, n in plans]
        return pipeline.Inputs(self.spec, readings)


def listing(work: Work) -> Output:
    plans = [plan(location, work.spec, work.locator) for location in sources(work.spec)]
    shards = [shard for _, some in plans for shard in some]
    scratch = {f"shard:{i}": codec.encode_shard(shard) for i, shard in enumerate(shards)}
    scratch["plans"] = codec.encode([(overview, len(some)) for overview, some in plans])
    return Output(scratch, len(shards))


def reading(work: Work) -> Output:
    shard = codec.decode_shard(work.raw(f"shard:{work.index}"))
    return Output({f"parts:{work.index}": codec.encode(read_shard(shard, work.spec, work.locator))})


def compressing(work: Work) -> Output | v1.Job:
    searches = pipeline.compress(work.inputs())
    if isinstance(searches, v1.Job):
        return searches
    scratch = {f"search:{i}": codec.encode(search) for i, search in enumerate(searches)}
    units = pipeline.units(searches)
    return Output({**scratch, "units": codec.encode(units)}, len(units))


def searching(work: Work) -> Output:
    place, first, end = work.one("units", Units)[work.index]
    search = work.one(f"search:{place}", Search)
    found = run_restarts(search, range(first, end))
    score = estimate(search, found[0]) if place == 0 else None
    return Output({f"found:{work.index}": codec.encode(found)}, score=score)


def scoring(work: Work) -> v1.Job:
    units = work.one("units", Units)
    searches = list(work.gather("search", units[-1][0] + 1, Search))
    by_unit = list(work.gather("found", len(units), list[Candidate]))
    return pipeline.finish(work.inputs(), searches, by_unit)


# A stage that returns a job ends it with that job's outcome.
STAGES: dict[int, Callable[[Work], Output | v1.Job]] = {
    v1.Progress.LISTING: listing,
    v1.Progress.READING: reading,
    v1.Progress.COMPRESSING: compressing,
    v1.Progress.SEARCHING: searching,
    v1.Progress.SCORING: scoring,
}
