"""What one project may use again: outcomes, boxes that were read, and boxes that were uploaded."""

from anchorsmith import v1
from anchorsmith.errors import InputError, Reason
from anchorsmith.server.jobs.connection import Database, key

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

    def boxes(self, cache_key: str) -> bytes | None:
        data: bytes | None = self._redis.get(key("boxes", f"{self._project}/{cache_key}"))
        return data

    def keep_boxes(self, cache_key: str, data: bytes, budget_bytes: int) -> None:
        self._database.step(
            "keep_boxes", name=f"{self._project}/{cache_key}", data=data, budget_bytes=budget_bytes
        )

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
