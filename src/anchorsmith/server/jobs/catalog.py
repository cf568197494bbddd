"""Results and dataset versions, which stay until they are deleted."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from anchorsmith import v1
from anchorsmith.errors import InputError, Reason
from anchorsmith.server.jobs.database import Database, key
from anchorsmith.server.jobs.pages import page


class Catalog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def result(self, name: str) -> v1.AnchorSet:
        data = self._database.replicated(lambda client: client.get(key("result", name)))
        return v1.AnchorSet.FromString(_found(data, f"result {name}"))

    def results(self, owner: str, size: int, token: str) -> tuple[list[v1.AnchorSet], str]:
        """`owner` is the name of a project, a dataset or a version."""
        index, weigh = key("results", owner), _length_of("result")
        return page(self._database.redis, index, size, token, weigh, self._results)

    def delete_result(self, name: str) -> None:
        self._database.step("delete_result", name=name, version=self.result(name).dataset_version)

    def version(self, name: str) -> v1.DatasetVersion:
        return _found(self._versions([name])[0], f"version {name}")

    def pinned_splits(self, name: str) -> list[str]:
        """Empty if there is no such version yet."""
        return list(json.loads(self._get("version", [name])[0] or "{}"))

    def versions(self, owner: str, size: int, token: str) -> tuple[list[v1.DatasetVersion], str]:
        """`owner` is the name of a project or a dataset."""
        index, weigh = key("versions", owner), _length_of("origin")
        return page(self._database.redis, index, size, token, weigh, self._versions)

    def delete_version(self, name: str, force: bool) -> None:
        self.version(name)
        if results := self._database.step("delete_version", version=name, force=int(force)):
            raise InputError(
                Reason.VERSION_IN_USE, f"{name} has {results} results; --force deletes them with it"
            )

    def _results(self, names: list[str]) -> list[v1.AnchorSet | None]:
        return [
            v1.AnchorSet.FromString(data) if data else None for data in self._get("result", names)
        ]

    def _versions(self, names: list[str]) -> list[v1.DatasetVersion | None]:
        def version(name: str, digests: bytes, origin: bytes | None) -> v1.DatasetVersion:
            found = v1.DatasetVersion(name=name, digests=json.loads(digests))
            found.MergeFromString(origin or b"")
            return found

        stored = zip(names, self._get("version", names), self._get("origin", names), strict=True)
        return [version(name, data, origin) if data else None for name, data, origin in stored]

    def _get(self, kind: str, names: list[str]) -> list[bytes | None]:
        return self._database.redis.mget([key(kind, name) for name in names]) if names else []


def _length_of(kind: str) -> Callable[[Any, str], object]:
    return lambda pipeline, name: pipeline.strlen(key(kind, name))


T = TypeVar("T")


def _found(value: T | None, what: str) -> T:
    if value is None:
        raise InputError(Reason.NOT_FOUND, f"there is no {what}")
    return value
