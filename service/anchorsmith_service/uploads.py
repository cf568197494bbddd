"""Boxes that a client sends for a job. `jobstore/lua/uploads.lua` says how long they are kept."""

import hashlib
from functools import partial

from anchorsmith.errors import InputError, Reason, ServiceError, invalid
from anchorsmith.jobstore.database import Database
from anchorsmith.spec import names
from anchorsmith_service import budget


class Draft:
    """An upload that is still arriving."""

    def __init__(self, database: Database, project: str, sha256: str) -> None:
        """`sha256` is what the whole will have, if the client says."""
        self._database = database
        self._project = project
        self._expected = sha256
        self._step = partial(database.step, project=project, draft=names.new_id())
        self._digest = hashlib.sha256()
        self._size = 0

    def is_needless(self) -> bool:
        """Whether the project has this content already."""
        return bool(self._step("renew_upload", id=self._expected))

    def append(self, data: bytes) -> None:
        most = self._database.settings.max_upload_bytes
        if self._size + len(data) > most:
            raise InputError(Reason.LIMIT_EXCEEDED, f"an upload may have {most:,} bytes at most")
        limits = self._database.limits()
        if limits["free"] < 0:
            raise ServiceError(Reason.BUSY, budget.FULL)
        account = self._step("write_upload", offset=self._size, data=data, limits=limits)
        if account:
            raise budget.refusal(self._project, account)
        self._digest.update(data)
        self._size += len(data)

    def commit(self) -> str:
        """Returns its id, which follows from its content, so that a repeat is the same request."""
        if not self._size:
            raise invalid("the upload is empty")
        upload = self._digest.hexdigest()
        if self._expected not in ("", upload):
            raise invalid("the upload was cut short, or does not have its sha256")
        if not self._step("commit_upload", id=upload, size=self._size):
            raise ServiceError(Reason.UNAVAILABLE, "a part of the upload was lost; send it again")
        return upload

    def drop(self) -> None:
        self._step("drop_upload")
