"""Finds the storage that holds a location."""

import os
import re
from functools import cache, partial
from pathlib import Path
from typing import Any

from anchorsmith.environment import load
from anchorsmith.errors import InputError, Reason, invalid
from anchorsmith.storage import paths
from anchorsmith.storage.base import Storage
from anchorsmith.storage.disk import Disk
from anchorsmith.storage.limits import Limits
from anchorsmith.storage.roots import Roots
from anchorsmith.storage.stores.object_cache import CacheEntries, SeenObjects

ARCHIVE_SUFFIX = re.compile(r"\.(zip|tar|tgz|tbz2|txz|tar\.(gz|bz2|xz))(?=/|$)", re.IGNORECASE)
SCHEME = re.compile(r"[a-zA-Z][\w+.-]+:/")


class Locator:
    """Opens the locations of one job. What a storage needs is imported when one is opened."""

    def __init__(self, roots: Roots | None, entries: CacheEntries | None = None) -> None:
        """With None for `roots`, any place may be read. `entries` defaults to the user's cache."""
        self.limits = load(Limits)
        self.seen = SeenObjects()
        self.locate = cache(self._locate)
        self._bucket = cache(self._open_bucket)
        self._roots = roots
        self._entries = entries

    def _locate(self, location: str) -> tuple[Storage, str]:
        """Returns the storage, and the path within it of a file or folder that exists."""
        if not location:
            raise invalid("the source is empty; name a dataset's folder or file")
        path = self._roots.absolute(location) if self._roots else location
        bucket = paths.bucket(path)
        storage: Storage
        if bucket:
            storage = self._bucket(bucket)
            path = paths.normal(path)
        else:
            storage = Disk(self._roots)
            path = Path(os.path.abspath(path)).as_posix()

        for suffix in ARCHIVE_SUFFIX.finditer(path):
            archive = path[: suffix.end()]
            if storage.kind(archive) == "file":
                storage = self._open_archive(storage, archive)
                break
        if storage.kind(path):
            return storage, path

        if bucket and "?" in path:
            # The URL is not repeated, since a query may hold a signature.
            raise invalid(
                "a URL with a query, such as ?versionId=, is not read; give the bucket and key "
                "alone. Only the current version of each object can be read"
            )
        scheme = SCHEME.match(location)
        if scheme and not paths.bucket(location):
            raise invalid(
                f"{scheme[0]} URLs are not read; give the path, or the s3://, gs:// or az:// "
                "URL, that this one stands for"
            )
        raise InputError(Reason.NOT_FOUND, f"there is no file or folder at {path}")

    def _open_bucket(self, url: str) -> Storage:
        from anchorsmith.storage.stores.bucket import Bucket
        from anchorsmith.storage.user_cache import UserCache

        return Bucket(url, self._roots, self._entries or UserCache(), self.seen)

    def _open_archive(self, holder: Any, path: str) -> Storage:
        """`holder` is the disk or the bucket that the archive lies in."""
        from anchorsmith.storage.tar import Tar
        from anchorsmith.storage.zip import Zip

        if paths.suffix(path) == "zip":
            return Zip(path, holder.open(path))
        return Tar(path, partial(holder.open, path))
