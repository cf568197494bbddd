"""What one project may use again: outcomes, uploaded boxes, and objects that were read."""

import base64
import hashlib

from anchorsmith import v1
from anchorsmith.errors import InputError, Reason
from anchorsmith.server.jobs.connection import Database, key
from anchorsmith.server.settings import Settings

UPLOAD_SECONDS = 24 * 3600


class Caches:
    def __init__(self, database: Database, project: str) -> None:
        self._database, self._redis, self._project = database, database.redis, project

    def outcome(self, cache_key: str) -> v1.Job | None:
        """An entry only points at a result or a job's outcome, so what is deleted is gone."""
        outcome_key = self._redis.get(key("cache", self._project, cache_key))
        if not (data := outcome_key and self._redis.get(outcome_key)):
            return None
        if outcome_key.startswith(key("result").encode()):
            return v1.Job(result=v1.AnchorSet.FromString(data))
        return v1.Job.FromString(data)

    def append_upload(self, draft: str, data: bytes) -> None:
        name = self._upload(draft)
        self._redis.pipeline().append(name, data).expire(name, 600).execute()

    def commit_upload(self, draft: str, upload: str) -> None:
        name = self._upload(upload)
        self._redis.pipeline().rename(self._upload(draft), name).expire(
            name, UPLOAD_SECONDS
        ).execute()

    def drop_upload(self, draft: str) -> None:
        self._redis.delete(self._upload(draft))

    def upload(self, upload: str) -> bytes:
        data: bytes | None = self._redis.get(self._upload(upload))
        if data is None:
            raise InputError(Reason.NOT_FOUND, "there is no such upload; they are kept for a day")
        return data

    def _upload(self, upload: str) -> str:
        return key("upload", self._project, upload)


class ObjectCache:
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
        if entries and not self._database.is_full(self._settings.redis_bytes):
            by_field = {self._field(each): data for each, data in entries.items()}
            self._database.step("keep_objects", entries=by_field, budget_bytes=self.budget_bytes)

    def _field(self, own_key: bytes) -> str:
        return base64.b64encode(self._scope + own_key).decode()
