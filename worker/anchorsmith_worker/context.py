"""What one attempt at a unit can see."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import TypeVar

from anchorsmith.dataset import codec
from anchorsmith.dataset.part import Overview, Part, Reading
from anchorsmith.engine.goal import Search
from anchorsmith.server.jobs.attempts import Attempts
from anchorsmith.server.jobs.caches import Caches, ObjectCache
from anchorsmith.server.jobs.catalog import Catalog
from anchorsmith.server.jobs.connection import Database
from anchorsmith.server.jobs.unit import Attempt
from anchorsmith.server.settings import Settings
from anchorsmith.spec import names
from anchorsmith.storage.locate import Locator
from anchorsmith.storage.roots import roots_for
from anchorsmith.tasks.base import Inputs

T = TypeVar("T")
Plans = list[tuple[Overview, int]]
"""For each source, what planning found and its number of shards."""


class UnitContext:
    def __init__(self, attempt: Attempt, database: Database, settings: Settings) -> None:
        self.job, self.spec, self.index = attempt.job, attempt.job.resolved_spec, attempt.unit.index
        project = names.project_of(self.job.name)
        self.caches, self.catalog = Caches(database, project), Catalog(database)
        roots = roots_for(settings.root_list, attempt.roots)
        self.locator = Locator(roots, ObjectCache(database, project, settings))
        self._attempts = Attempts(database)

    def raw(self, *fields: str) -> list[bytes]:
        return list(self._attempts.scratch(self.job.name, fields))

    def one(self, field: str, shape: type[T]) -> T:
        return codec.decode(self.raw(field)[0], shape)

    def gather(self, field: str, units: int, shape: type[T]) -> Iterator[T]:
        for data in self._attempts.scratch(self.job.name, [f"{field}:{i}" for i in range(units)]):
            yield codec.decode(data, shape)

    def search(self, name: str) -> Search:
        return self.one(f"search:{name}", Search)

    def inputs(self) -> Inputs:
        plans = self.one("plans", Plans)
        shards = self.gather("parts", sum(count for _, count in plans), list[Part])
        readings = [Reading(o, list(chain.from_iterable(islice(shards, n)))) for o, n in plans]
        return Inputs(self.spec, readings)
