"""Finds the storage that holds a location."""

import os
import re
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from anchorsmith.environment import load
from anchorsmith.errors import InputError, Reason, invalid
from anchorsmith.storage import paths
from anchorsmith.storage.base import Storage, StoreAnswers
from anchorsmith.storage.disk import Disk
from anchorsmith.storage.limits import Limits
from anchorsmith.storage.roots import Roots

if TYPE_CHECKING:
    from anchorsmith.storage.bucket import Bucket

ARCHIVE_SUFFIX = re.compile(r"\.(zip|tar|tgz|tbz2|txz|tar\.(gz|bz2|xz))(?=/|$)", re.IGNORECASE)


class Locator:
    """Opens locations under some roots; with None for the roots, anywhere."""

    def __init__(self, roots: Roots | None) -> None:
        self.limits = load(Limits)
        self._roots = roots
        self.locate = cache(self._locate)
        self._buckets: dict[str, Bucket] = {}
        self._used_disk = False

    def answers(self) -> StoreAnswers | None:
        """All that object stores have answered so far; None if anything came from a disk."""
        pairs = (pair for bucket in self._buckets.values() for pair in bucket.answers.items())
        return None if self._used_disk else dict(pairs)

    def confirms(self, answers: StoreAnswers) -> bool:
        """Whether the stores still give these answers. Only listings are fetched."""
        for verb, path in (question.split(" ", 1) for question in answers):
            bucket = self._bucket(paths.bucket(path))
            (bucket.walk if verb == "walk" else bucket.kind)(path)
        return self.answers() == answers

    def _bucket(self, url: str) -> "Bucket":
        from anchorsmith.storage.bucket import Bucket

        if url not in self._buckets:
            self._buckets[url] = Bucket(url, self._roots, self.limits)
        return self._buckets[url]

    def _locate(self, location: str) -> tuple[Storage, str]:
        """The storage, and the path within it of a file or folder that exists."""
        if not location:
            raise invalid("the source is empty; name a dataset's folder or file")
        path = self._roots.absolute(location) if self._roots else location
        storage: Storage
        if bucket := paths.bucket(path):
            storage, path = self._bucket(bucket), paths.normal(path)
        else:
            self._used_disk = True
            storage, path = Disk(self._roots, self.limits), Path(os.path.abspath(path)).as_posix()
        for suffix in ARCHIVE_SUFFIX.finditer(path):
            if storage.kind(archive := path[: suffix.end()]) == "file":
                storage = self._open_archive(storage, archive)
                break
        if storage.kind(path) is None:
            raise InputError(Reason.NOT_FOUND, f"there is no file or folder at {path}")
        return storage, path

    def _open_archive(self, holder: Storage, path: str) -> Storage:
        from anchorsmith.storage.tar import Tar
        from anchorsmith.storage.zip import Zip

        if paths.suffix(path) == "zip":
            return Zip(path, holder.open(path), self.limits)
        return Tar(path, partial(holder.open, path), self.limits)
