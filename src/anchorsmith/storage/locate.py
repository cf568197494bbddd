"""Finds the storage that holds a location."""

import os
from pathlib import Path

from anchorsmith.errors import InputError, Reason, invalid
from anchorsmith.settings import Limits, load
from anchorsmith.storage.base import Storage
from anchorsmith.storage.disk import Disk
from anchorsmith.storage.roots import Roots


class Locator:
    """Opens locations under some roots; with None for the roots, anywhere."""

    def __init__(self, roots: Roots | None) -> None:
        self.limits = load(Limits)
        self._roots = roots
        self._disk = Disk(roots, self.limits)

    def locate(self, location: str) -> tuple[Storage, str]:
        """The storage, and the path within it of a file or folder that exists."""
        if not location:
            raise invalid("the source is empty; name a dataset's folder or file")
        anchored = self._roots.absolute(location) if self._roots else location
        path = Path(os.path.abspath(anchored)).as_posix()
        if self._disk.kind(path) is None:
            raise InputError(Reason.NOT_FOUND, f"there is no file or folder at {path}")
        return self._disk, path
