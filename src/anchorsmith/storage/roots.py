"""The places that the service may read."""

import os
from collections.abc import Iterable
from pathlib import Path

from anchorsmith.errors import InputError, Reason


class Roots:
    def __init__(self, roots: Iterable[str]) -> None:
        self.folders = [Path(os.path.realpath(root)) for root in roots]

    def existing(self) -> list[str]:
        """The roots in full. Raises for one that is not there."""
        for folder in self.folders:
            if not folder.is_dir():
                raise InputError(Reason.NOT_FOUND, f"the root {folder} is not a folder")
        return [str(folder) for folder in self.folders]

    def absolute(self, location: str) -> str:
        """A relative path starts at the first root."""
        return os.path.join(self.folders[0], location) if self.folders else location

    def check(self, path: str) -> str:
        """The real path, with links followed. Raises unless it lies under a root."""
        real = Path(os.path.realpath(path))
        if not any(real.is_relative_to(folder) for folder in self.folders):
            raise InputError(
                Reason.OUTSIDE_ROOTS,
                f"{path} leads outside the roots that the service may read; "
                "add its place with --root or ANCHORSMITH_ROOTS",
            )
        return str(real)
