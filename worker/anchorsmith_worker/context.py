"""What one attempt at a unit can see."""

import json
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Any, TypeVar

from anchorsmith import v1
from anchorsmith.dataset import codec, upload
from anchorsmith.dataset.part import Overview, Part, Reading
from anchorsmith.engine.goal import Search
from anchorsmith.errors import InputError, Reason, ServiceError
from anchorsmith.jobstore.database import RELEASE, Database, key
from anchorsmith.pipeline import stages
from anchorsmith.settings import Settings
from anchorsmith.spec import names
from anchorsmith.spec.resolve import resolve
from anchorsmith.storage.locate import Locator
from anchorsmith.storage.roots import roots_for
from anchorsmith.tasks.base import Inputs, Postponed
from anchorsmith_worker.caches import ProjectCache, cached_outcome
from anchorsmith_worker.claims import Claim
from anchorsmith_worker.pins import versions_of

SCRATCH_FIELDS_A_CALL = 4

T = TypeVar("T")
Plans = list[tuple[Overview, int]]
"""For each source, what planning found and its number of shards."""


class UnitContext:
    def __init__(self, claim: Claim, database: Database, settings: Settings) -> None:
        job = self.job = claim.job
        self.index = claim.unit.index
        # Another release's front has other defaults, and may know other options.
        self.spec = job.resolved_spec if claim.created_by == RELEASE else resolve(job.spec)
        self._database = database
        self._project = names.project_of(job.name)
        self.claim = claim
        self._settings = settings

    @cached_property
    def locator(self) -> Locator:
        roots = roots_for(self._settings.root_list, self.claim.roots, self.claim.home)
        return Locator(roots, ProjectCache(self._database, self._project))

    def pinned_splits(self) -> list[list[str]]:
        """For each source, the splits that its version has pinned so far."""
        keys = [key("version", version) for version in versions_of(self.job)]
        return [list(json.loads(digests or "{}")) for digests in self._database.redis.mget(keys)]

    def raw(self, *fields: str) -> Iterator[bytes]:
        """What finished units left in these fields of the job's scratch space."""
        for start in range(0, len(fields), SCRATCH_FIELDS_A_CALL):
            some = fields[start : start + SCRATCH_FIELDS_A_CALL]
            for value in self._database.redis.hmget(key("scratch", self.job.name), some):
                if value is None:
                    raise ServiceError(Reason.WORK_FAILED, "the job's working data is gone")
                yield value

    def one(self, field: str, shape: type[T]) -> T:
        return codec.decode(next(self.raw(field)), shape)

    def gather(self, field: str, units: int, shape: type[T]) -> Iterator[T]:
        for data in self.raw(*(f"{field}:{index}" for index in range(units))):
            yield codec.decode(data, shape)

    def search(self, name: str) -> Search:
        shape: Any = Search | Postponed
        return stages.prepared(self.one(f"search:{name}", shape), lambda: self.inputs)

    def cached_outcome(self, cache_key: str) -> v1.Job | None:
        return cached_outcome(self._database, self._project, cache_key)

    @cached_property
    def inputs(self) -> Inputs:
        if self.job.upload:
            data = self._database.redis.get(key("upload", self._project, self.job.upload))
            if data is None:
                message = "there is no such upload; one that no job needs is kept for 15 minutes"
                raise InputError(Reason.NOT_FOUND, message)
            return Inputs(self.spec, upload.unpack(data, self.spec))
        plans = self.one("plans", Plans)
        shards = self.gather("parts", sum(count for _, count in plans), list[Part])
        readings = [Reading(o, list(chain.from_iterable(islice(shards, n)))) for o, n in plans]
        return Inputs(self.spec, readings)
