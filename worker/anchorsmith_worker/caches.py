"""What one project may use again: outcomes, and objects that were read."""

import base64

from anchorsmith import v1
from anchorsmith.jobstore.database import Database, key, objects_scope


def cached_outcome(database: Database, project: str, cache_key: str) -> v1.Job | None:
    """An entry only points at a result or a job's outcome, so what is deleted is gone."""
    outcome_key = database.redis.get(key("cache", project, cache_key))
    data = outcome_key and database.redis.get(outcome_key)
    if not data:
        return None
    if outcome_key.startswith(key("result").encode()):
        return v1.Job(result=v1.AnchorSet.FromString(data))
    return v1.Job.FromString(data)


class ProjectCache:
    """The storage's `Cache`, for one project. `lua/objects.lua` keeps it within its budget."""

    def __init__(self, database: Database, project: str) -> None:
        self._database = database
        self._scope = objects_scope(project)
        self.budget_bytes = database.settings.kept_boxes_bytes

    def get(self, keys: list[bytes]) -> list[bytes | None]:
        fields = [self._field(each) for each in keys]
        with self._database.redis.pipeline(transaction=False) as batch:
            batch.hmget(key("objects", "new"), fields)
            batch.hmget(key("objects", "old"), fields)
            found = list(zip(keys, *batch.execute(), strict=True))
        # What is used moves to the new generation, and so outlives the old one.
        self.keep({each: old for each, new, old in found if new is None and old is not None})
        return [old if new is None else new for _, new, old in found]

    def keep(self, entries: dict[bytes, bytes]) -> None:
        if entries and self._database.free_bytes() > 0:
            by_field = {self._field(each): data for each, data in entries.items()}
            self._database.step("keep_objects", entries=by_field, budget_bytes=self.budget_bytes)

    def _field(self, own_key: bytes) -> str:
        return self._scope + base64.b64encode(own_key).decode()
