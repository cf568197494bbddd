"""What one attempt at a unit can see."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice
from typing import TypeVar

from anchorsmith import v1
from anchorsmith.dataset import codec, upload
from anchorsmith.dataset.part import Overview, Part, Reading
from anchorsmith.engine.goal import Search
from anchorsmith.pipeline import stages
from anchorsmith.server.jobs.attempts import Attempts
from anchorsmith.server.jobs.caches import ObjectCache, cached_outcome
from anchorsmith.server.jobs.catalog import Catalog
from anchorsmith.server.jobs.database import RELEASE, Database
from anchorsmith.server.jobs.unit import Attempt
from anchorsmith.server.jobs.uploads import read_upload
from anchorsmith.server.settings import Settings
from anchorsmith.spec import names
from anchorsmith.spec.resolve import resolve
from anchorsmith.storage.locate import Locator
from anchorsmith.storage.roots import roots_for
from anchorsmith.tasks.base import Inputs

T = TypeVar("T")
Plans = list[tuple[Overview, int]]
"""For each source, what planning found and its number of shards."""


class UnitContext:
    def __init__(self, attempt: Attempt, database: Database, settings: Settings) -> None:
        job = attempt.job
        self.job, self.index, self.catalog = job, attempt.unit.index, Catalog(database)
        # Another release's front has other defaults, and may know other options.
        self.spec = job.resolved_spec if attempt.created_by == RELEASE else resolve(job.spec)
        self._database, self._project = database, names.project_of(job.name)
        roots = roots_for(settings.root_list, attempt.roots)
        self.locator = Locator(roots, ObjectCache(database, self._project, settings))
        self._attempts = Attempts(database)

    def raw(self, *fields: str) -> list[bytes]:
        return list(self._attempts.scratch(self.job.name, fields))

    def one(self, field: str, shape: type[T]) -> T:
        return codec.decode(self.raw(field)[0], shape)

    def gather(self, field: str, units: int, shape: type[T]) -> Iterator[T]:
        for data in self._attempts.scratch(self.job.name, [f"{field}:{i}" for i in range(units)]):
            yield codec.decode(data, shape)

    def search(self, name: str) -> Search:
        return stages.with_tables(name, self.one(f"search:{name}", Search), lambda: self.inputs)

    def cached_outcome(self, cache_key: str) -> v1.Job | None:
        return cached_outcome(self._database, self._project, cache_key)

    @cached_property
    def inputs(self) -> Inputs:
        if self.job.upload:
            data = read_upload(self._database, self._project, self.job.upload)
            return Inputs(self.spec, upload.unpack(data, self.spec))
        plans = self.one("plans", Plans)
        shards = self.gather("parts", sum(count for _, count in plans), list[Part])
        readings = [Reading(o, list(chain.from_iterable(islice(shards, n)))) for o, n in plans]
        return Inputs(self.spec, readings)
