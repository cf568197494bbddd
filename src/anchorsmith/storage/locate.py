"""Finds the storage that holds a location."""

import os
import re
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from anchorsmith.environment import load
from anchorsmith.errors import InputError, Reason, invalid
from anchorsmith.storage import paths
from anchorsmith.storage.base import Cache, Stamp, Storage, Tally
from anchorsmith.storage.disk import Disk
from anchorsmith.storage.limits import Limits
from anchorsmith.storage.roots import Roots

if TYPE_CHECKING:
    from anchorsmith.storage.stores.bucket import Bucket

ARCHIVE_SUFFIX = re.compile(r"\.(zip|tar|tgz|tbz2|txz|tar\.(gz|bz2|xz))(?=/|$)", re.IGNORECASE)
SCHEME = re.compile(r"[a-zA-Z][\w+.-]+:/")


class Locator:
    """Opens locations under some roots; with None for the roots, anywhere."""

    def __init__(self, roots: Roots | None, kept: Cache | None = None) -> None:
        """`kept` is by default the user's own cache."""
        self.limits = load(Limits)
        self.locate = cache(self._locate)
        self.stamps: dict[str, Stamp] = {}
        """Of each object that was listed. The first stamp stands, and reading is held to it."""
        self.tally = Tally()
        self._roots, self._kept = roots, kept
        self._buckets: dict[str, Bucket] = {}

    def _bucket(self, url: str) -> "Bucket":
        from anchorsmith.storage.stores.bucket import Bucket
        from anchorsmith.storage.user_cache import UserCache

        if url not in self._buckets:
            kept = self._kept or UserCache()
            self._buckets[url] = Bucket(
                url, self._roots, self.limits, kept, self.stamps, self.tally
            )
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
            storage, path = Disk(self._roots, self.limits), Path(os.path.abspath(path)).as_posix()
        for suffix in ARCHIVE_SUFFIX.finditer(path):
            if storage.kind(archive := path[: suffix.end()]) == "file":
                storage = self._open_archive(storage, archive)
                break
        if storage.kind(path) is None:
            if bucket and "?" in path:
                # Not echoed: a query may hold a signature.
                raise invalid(
                    "a URL with a query, such as ?versionId=, is not read; give the bucket and key "
                    "alone. Only the current version of each object can be read"
                )
            if scheme := not paths.bucket(location) and SCHEME.match(location):
                raise invalid(
                    f"{scheme[0]} URLs are not read; give the path, or the s3://, gs:// or az:// "
                    "URL, that this one stands for"
                )
            raise InputError(Reason.NOT_FOUND, f"there is no file or folder at {path}")
        return storage, path

    def _open_archive(self, holder: Storage, path: str) -> Storage:
        from anchorsmith.storage.tar import Tar
        from anchorsmith.storage.zip import Zip

        if paths.suffix(path) == "zip":
            return Zip(path, holder.open(path), self.limits)
        return Tar(path, partial(holder.open, path), self.limits)
