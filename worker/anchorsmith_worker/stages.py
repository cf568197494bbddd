"""Each stage of a job: fetch its inputs from scratch space, call the pipeline, name its outputs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from anchorsmith import pipeline, v1
from anchorsmith.dataset.inspection import describe
from anchorsmith.dataset.part import Overview, Part, Reading
from anchorsmith.dataset.plan import plan
from anchorsmith.dataset.sample import Sample, usable_sample
from anchorsmith.dataset.shard import read_shard
from anchorsmith.engine.search import Candidate, Search, estimate, run_restarts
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

    def gather(self, field: str, units: int, shape: type[list[T]]) -> Iterator[T]:
        for data in self._store.scratch(self._job, [f"{field}:{i}" for i in range(units)]):
            yield from codec.decode(data, shape)

    def reading(self) -> Reading:
        overview, shards = self.one("plan", tuple[Overview, int])
        return Reading(overview, list(self.gather("parts", shards, list[Part])))

    def sample(self) -> Sample:
        return usable_sample(self.reading(), self.spec)


def listing(work: Work) -> Output:
    overview, shards = plan(work.spec, work.locator)
    scratch = {f"shard:{i}": codec.encode_shard(shard) for i, shard in enumerate(shards)}
    return Output({**scratch, "plan": codec.encode((overview, len(shards)))}, len(shards))


def reading(work: Work) -> Output:
    shard = codec.decode_shard(work.raw(f"shard:{work.index}"))
    return Output({f"parts:{work.index}": codec.encode(read_shard(shard, work.spec, work.locator))})


def compressing(work: Work) -> Output | v1.Job:
    if work.spec.task == v1.Spec.INSPECT:
        return v1.Job(inspection=describe(work.reading(), work.spec))
    search = pipeline.compress(work.sample(), work.spec)
    return Output({"search": codec.encode(search)}, len(pipeline.restart_ranges(work.spec)))


def searching(work: Work) -> Output:
    search = work.one("search", Search)
    found = run_restarts(search, pipeline.restart_ranges(work.spec)[work.index])
    return Output({f"found:{work.index}": codec.encode(found)}, score=estimate(search, found[0]))


def scoring(work: Work) -> v1.Job:
    found = work.gather("found", len(pipeline.restart_ranges(work.spec)), list[Candidate])
    search = work.one("search", Search)
    return v1.Job(result=pipeline.finish(work.sample(), search, list(found), work.spec))


# A stage that returns a job ends it with that job's outcome.
STAGES: dict[int, Callable[[Work], Output | v1.Job]] = {
    v1.Progress.LISTING: listing,
    v1.Progress.READING: reading,
    v1.Progress.COMPRESSING: compressing,
    v1.Progress.SEARCHING: searching,
    v1.Progress.SCORING: scoring,
}
