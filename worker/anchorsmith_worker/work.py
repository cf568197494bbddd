"""What one attempt at a unit can see."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import TypeVar

from anchorsmith import names
from anchorsmith.dataset import codec
from anchorsmith.dataset.part import Overview, Part, Reading
from anchorsmith.jobs.attempts import Attempts
from anchorsmith.jobs.caches import Caches
from anchorsmith.jobs.connection import Database
from anchorsmith.jobs.unit import Attempt
from anchorsmith.pipeline import Inputs
from anchorsmith.settings import Settings
from anchorsmith.storage.locate import Locator
from anchorsmith.storage.roots import roots_for

T = TypeVar("T")
Plans = list[tuple[Overview, int]]
"""For each source, what planning found and its number of shards."""


class Work:
    def __init__(self, attempt: Attempt, database: Database, settings: Settings) -> None:
        self.job, self.spec, self.index = attempt.job, attempt.job.resolved_spec, attempt.unit.index
        self.settings, self.caches = settings, Caches(database, names.project_of(self.job.name))
        self.roots = roots_for(settings.root_list, attempt.roots)
        self.locator = Locator(self.roots)
        self._attempts = Attempts(database)

    def raw(self, field: str) -> bytes:
        return next(self._attempts.scratch(self.job.name, [field]))

    def one(self, field: str, shape: type[T]) -> T:
        return codec.decode(self.raw(field), shape)

    def gather(self, field: str, units: int, shape: type[T]) -> Iterator[T]:
        for data in self._attempts.scratch(self.job.name, [f"{field}:{i}" for i in range(units)]):
            yield codec.decode(data, shape)

    def inputs(self) -> Inputs:
        plans = self.one("plans", Plans)
        shards = self.gather("parts", sum(count for _, count in plans), list[Part])
        readings = [Reading(o, list(chain.from_iterable(islice(shards, n)))) for o, n in plans]
        return Inputs(self.spec, readings)
