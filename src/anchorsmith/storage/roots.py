"""The places that the service may read: folders, and buckets or prefixes within them.

A path is held against the roots after its links are followed, so no link leads out of them.
"""

import os
from collections.abc import Iterable
from itertools import filterfalse
from pathlib import Path

from anchorsmith.errors import InputError, Reason
from anchorsmith.storage import paths


class Roots:
    remedy = "the roots that the service may read; add its place with --root or ANCHORSMITH_ROOTS"
    """The end of a refusal."""

    def __init__(self, roots: Iterable[str], within: "Roots | None" = None, home: str = "") -> None:
        """A path must also lie under the roots `within`. A relative one starts at `home`."""
        self.places = list(map(real_path, roots))
        self.home = home or next(iter(self.places), "")
        self._within = within

    def existing(self) -> list[str]:
        """Returns the roots in full. Raises for a folder that is not there."""
        for folder in filterfalse(paths.bucket, self.places):
            if not os.path.isdir(folder):
                raise InputError(Reason.NOT_FOUND, f"the root {folder} is not a folder")
        return self.places

    def unmounted(self) -> str:
        """Says which folder seems to lack its disk, or returns "" if none does."""
        for folder in filterfalse(paths.bucket, self.places):
            try:
                with os.scandir(folder) as entries:
                    if not any(entries):
                        return f"the root {folder} is empty; is it mounted?"
            except PermissionError:
                # Its folders may be readable though it cannot be listed.
                continue
            except OSError as error:
                return f"the root {folder} cannot be read ({error.strerror}); is it mounted?"
        return ""

    def absolute(self, location: str) -> str:
        return location if paths.bucket(location) else os.path.join(self.home, location)

    def check(self, path: str) -> str:
        """Returns the real path, with links followed. Raises unless it lies under a root."""
        real = real_path(path)
        if any(paths.is_within(real, place) for place in self.places):
            return self._within.check(real) if self._within else real
        raise InputError(Reason.OUTSIDE_ROOTS, f"{path} leads outside {self.remedy}")


class TokenRoots(Roots):
    remedy = (
        "the roots that this token may read; add its place to the token's `roots` in the "
        "service's tokens file, or give --upload"
    )


def roots_for(own: list[str], of_token: list[str] | None, home: str = "") -> Roots | None:
    """Returns a process's roots, narrowed by a token's. None, for neither, allows any place."""
    outer = Roots(own, home=home) if own else None
    return outer if of_token is None else TokenRoots(of_token, outer)


def real_path(path: str) -> str:
    """Returns the path in full, with links followed and with forward slashes."""
    return paths.normal(path) if paths.bucket(path) else Path(os.path.realpath(path)).as_posix()
