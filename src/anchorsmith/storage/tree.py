"""A storage's listings, remembered while one dataset is planned."""

import re
from functools import cache

from anchorsmith.errors import InputError, Reason
from anchorsmith.storage import paths
from anchorsmith.storage.base import Kind, Storage


class Tree:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.read = storage.read_one
        self.kind = cache(self._kind)
        self.refusal: InputError | None = None
        """For the first place that was tried and lay outside the roots."""
        self._walked: dict[str, list[str]] = {}
        self._grouped = cache(paths.grouped)

    def files(self, folder: str) -> list[str]:
        """Every file below `folder`, sorted."""
        prefix = paths.inside(folder)
        # A folder above this one may have been walked already.
        for slash in re.finditer("/", prefix):
            known = paths.below(self._walked.get(prefix[: slash.end()], []), folder)
            if known:
                return known
        if self.kind(folder) != "folder":
            return []
        self._walked[prefix] = self.storage.walk(folder)
        return self._walked[prefix]

    def groups(self, folder: str) -> paths.Groups:
        """Every file below `folder`, by its own folder and suffix."""
        return self.grouped(self.files(folder))

    def grouped(self, files: list[str]) -> paths.Groups:
        """`paths.grouped`, for the few lists that planning asks about. Do not change its answer."""
        return self._grouped(tuple(files))

    def _kind(self, path: str) -> Kind | None:
        """Planning tries places that may not be meant. Outside the roots, it finds nothing."""
        try:
            return self.storage.kind(path)
        except InputError as error:
            if error.reason not in (Reason.OUTSIDE_ROOTS, Reason.STORAGE_DENIED):
                raise
            self.refusal = self.refusal or error
            return None
