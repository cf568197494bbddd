"""Boxes that a client sends for a job. `lua/uploads.lua` says how long they are kept."""

import hashlib

from anchorsmith.errors import InputError, Reason, ServiceError, invalid
from anchorsmith.server.jobs import budget
from anchorsmith.server.jobs.database import Database, key
from anchorsmith.server.settings import Settings
from anchorsmith.spec import names


class Draft:
    """An upload that is still arriving."""

    def __init__(self, database: Database, settings: Settings, project: str, sha256: str) -> None:
        """`sha256` is what the whole will have, if the client says."""
        self._database, self._settings, self._project = database, settings, project
        self._expected = sha256
        self._name = {"project": project, "draft": names.new_id()}
        self._digest, self._size = hashlib.sha256(), 0

    def is_needless(self) -> bool:
        """Whether the project has this content already."""
        return bool(self._database.step("renew_upload", project=self._project, id=self._expected))

    def append(self, data: bytes) -> None:
        if self._size + len(data) > (most := self._settings.max_upload_bytes):
            raise InputError(Reason.LIMIT_EXCEEDED, f"an upload may have {most:,} bytes at most")
        if (memory := self._database.memory(self._settings.redis_bytes)).is_full:
            raise ServiceError(Reason.BUSY, budget.FULL)
        allowed = budget.budget_bytes(self._settings, memory)
        usage = self._database.step(
            "write_upload", **self._name, offset=self._size, data=data, budget_bytes=allowed
        )
        if usage is not None:
            raise budget.refusal(self._project, allowed, usage)
        self._digest.update(data)
        self._size += len(data)

    def commit(self) -> str:
        """Its id, which follows from its content, so that a repeated request is the same one."""
        if not self._size:
            raise invalid("the upload is empty")
        upload = self._digest.hexdigest()
        if self._expected not in ("", upload):
            raise invalid("the upload was cut short, or does not have its sha256")
        if not self._database.step("commit_upload", **self._name, id=upload, size=self._size):
            raise ServiceError(Reason.UNAVAILABLE, "a part of the upload was lost; send it again")
        return upload

    def drop(self) -> None:
        self._database.step("drop_upload", **self._name)


def read_upload(database: Database, project: str, upload: str) -> bytes:
    data: bytes | None = database.redis.get(key("upload", project, upload))
    if data is None:
        message = "there is no such upload; one that no job needs is kept for 15 minutes"
        raise InputError(Reason.NOT_FOUND, message)
    return data
