"""A storage's listings, remembered while one dataset is planned."""

import re
from functools import cache

from anchorsmith.errors import InputError, Reason
from anchorsmith.storage import paths
from anchorsmith.storage.base import Kind, Storage, refuse_pointer


class Tree:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.refusal: InputError | None = None
        """The first place that was tried and lay outside the roots."""
        self._walked: dict[str, list[str]] = {}
        self._grouped: tuple[list[str], dict[tuple[str, str], list[str]]] = [], {}
        self.kind = cache(self._kind)

    def files(self, folder: str) -> list[str]:
        """Every file below `folder`, sorted."""
        prefix = paths.inside(folder)
        for slash in re.finditer("/", prefix):
            if below := paths.below(self._walked.get(prefix[: slash.end()], []), folder):
                return below
        if self.kind(folder) != "folder":
            return []
        self._walked[prefix] = self.storage.walk(folder)
        return self._walked[prefix]

    def grouped(self, files: list[str]) -> dict[tuple[str, str], list[str]]:
        """`paths.grouped`. Planning mostly asks it of the same files, so one answer is kept."""
        if files != self._grouped[0]:
            self._grouped = files.copy(), paths.grouped(files)
        return {key: members.copy() for key, members in self._grouped[1].items()}

    def read(self, path: str, head: int | None = None) -> bytes:
        data = next(self.storage.read([path], head))
        refuse_pointer(data, path)
        return data

    def _kind(self, path: str) -> Kind | None:
        """For a place that may not be the one meant: outside the roots, there is nothing."""
        try:
            return self.storage.kind(path)
        except InputError as error:
            if error.reason not in (Reason.OUTSIDE_ROOTS, Reason.STORAGE_DENIED):
                raise
            self.refusal = self.refusal or error
            return None
