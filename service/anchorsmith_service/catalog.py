"""Results and dataset versions, which stay until they are deleted."""

import json
from typing import Any

from anchorsmith import v1
from anchorsmith.errors import InputError, Reason
from anchorsmith.jobstore.database import Database, key
from anchorsmith_service.pages import page


class Catalog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._redis = database.redis

    def result(self, name: str) -> v1.AnchorSet:
        data = self._database.replicated(lambda client: client.get(key("result", name)))
        if data is None:
            raise InputError(Reason.NOT_FOUND, f"there is no result {name}")
        return v1.AnchorSet.FromString(data)

    def results(self, owner: str, size: int, token: str) -> tuple[list[v1.AnchorSet], str]:
        """Returns a page. `owner` is the name of a project, a dataset or a version."""

        def weigh(batch: Any, name: str) -> None:
            batch.strlen(key("result", name))

        def fetch(names: list[str]) -> list[v1.AnchorSet | None]:
            return [data and v1.AnchorSet.FromString(data) for data in self._get("result", names)]

        return page(self._redis, key("results", owner), size, token, weigh, fetch)

    def delete_result(self, name: str) -> None:
        self._database.step("delete_result", name=name, version=self.result(name).dataset_version)

    def version(self, name: str) -> v1.DatasetVersion:
        (version,) = self._fetch_versions([name])
        if version is None:
            raise InputError(Reason.NOT_FOUND, f"there is no version {name}")
        return version

    def versions(self, owner: str, size: int, token: str) -> tuple[list[v1.DatasetVersion], str]:
        """Returns a page. `owner` is the name of a project or a dataset."""

        def weigh(batch: Any, name: str) -> None:
            batch.strlen(key("origin", name))

        return page(self._redis, key("versions", owner), size, token, weigh, self._fetch_versions)

    def delete_version(self, name: str, force: bool) -> None:
        self.version(name)
        results = self._database.step("delete_version", version=name, force=int(force))
        if results:
            message = f"{name} has {results} results; --force deletes them with it"
            raise InputError(Reason.VERSION_IN_USE, message)

    def _fetch_versions(self, names: list[str]) -> list[v1.DatasetVersion | None]:
        def version(name: str, digests: bytes, origin: bytes | None) -> v1.DatasetVersion:
            found = v1.DatasetVersion(name=name, digests=json.loads(digests))
            found.MergeFromString(origin or b"")
            return found

        stored = zip(names, self._get("version", names), self._get("origin", names), strict=True)
        return [digests and version(name, digests, origin) for name, digests, origin in stored]

    def _get(self, kind: str, names: list[str]) -> list[Any]:
        """Returns the bytes that are stored under each name, or None."""
        return list(self._redis.mget([key(kind, name) for name in names]))
