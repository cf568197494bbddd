"""What one project may use again: outcomes, and objects that were read."""

import base64
import hashlib

from anchorsmith import v1
from anchorsmith.server.jobs.database import Database, key
from anchorsmith.server.settings import Settings


def cached_outcome(database: Database, project: str, cache_key: str) -> v1.Job | None:
    """An entry only points at a result or a job's outcome, so what is deleted is gone."""
    outcome_key = database.redis.get(key("cache", project, cache_key))
    if not (data := outcome_key and database.redis.get(outcome_key)):
        return None
    if outcome_key.startswith(key("result").encode()):
        return v1.Job(result=v1.AnchorSet.FromString(data))
    return v1.Job.FromString(data)


class ProjectCache:
    """The storage's `Cache`, for one project. `lua/objects.lua` keeps it within its budget."""

    def __init__(self, database: Database, project: str, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._scope = hashlib.sha256(project.encode()).digest()[:12]
        self.budget_bytes = settings.kept_boxes_bytes

    def get(self, keys: list[bytes]) -> list[bytes | None]:
        fields = [self._field(each) for each in keys]
        with self._database.redis.pipeline(transaction=False) as batch:
            batch.hmget(key("objects", "new"), fields).hmget(key("objects", "old"), fields)
            found = list(zip(keys, *batch.execute(), strict=True))
        self.keep({each: old for each, new, old in found if new is None and old is not None})
        return [old if new is None else new for _, new, old in found]

    def keep(self, entries: dict[bytes, bytes]) -> None:
        if entries and not self._database.memory(self._settings.redis_bytes).is_full:
            by_field = {self._field(each): data for each, data in entries.items()}
            self._database.step("keep_objects", entries=by_field, budget_bytes=self.budget_bytes)

    def _field(self, own_key: bytes) -> str:
        return base64.b64encode(self._scope + own_key).decode()
