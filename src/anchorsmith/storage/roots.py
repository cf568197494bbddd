"""The places that the service may read: folders, and buckets or prefixes within them."""

import os
from collections.abc import Iterable
from pathlib import Path

from anchorsmith.errors import InputError, Reason
from anchorsmith.storage import paths


class Roots:
    remedy = "the roots that the service may read; add its place with --root or ANCHORSMITH_ROOTS"

    def __init__(self, roots: Iterable[str], within: "Roots | None" = None, home: str = "") -> None:
        """A path must also lie under the roots `within`. A relative one starts at `home`."""
        self.places = [real_path(root) for root in roots]
        self.home = home or next(iter(self.places), "")
        self._within = within

    def existing(self) -> list[str]:
        """The roots in full. Raises for a folder that is not there."""
        for place in self.places:
            if not paths.bucket(place) and not os.path.isdir(place):
                raise InputError(Reason.NOT_FOUND, f"the root {place} is not a folder")
        return self.places

    def unmounted(self) -> str:
        """What is wrong with the first folder that looks so, if any. A mount point is empty."""
        for place in self.places:
            try:
                if not paths.bucket(place):
                    with os.scandir(place) as entries:
                        next(entries)
            except StopIteration:
                return f"the root {place} is empty; is it mounted?"
            except PermissionError:
                # Its folders may be readable though it cannot be listed.
                continue
            except OSError as error:
                return f"the root {place} cannot be read ({error.strerror}); is it mounted?"
        return ""

    def absolute(self, location: str) -> str:
        return location if paths.bucket(location) else os.path.join(self.home, location)

    def check(self, path: str) -> str:
        """The real path, with links followed. Raises unless it lies under a root."""
        real = real_path(path)
        if any(paths.inside(real).startswith(paths.inside(place)) for place in self.places):
            return self._within.check(real) if self._within else real
        raise InputError(Reason.OUTSIDE_ROOTS, f"{path} leads outside {self.remedy}")


class TokenRoots(Roots):
    remedy = (
        "the roots that this token may read; add its place to the token's `roots` in the "
        "service's tokens file, or give --upload"
    )


def roots_for(own: list[str], of_token: list[str] | None, home: str = "") -> Roots | None:
    """A process's roots, narrowed by a token's. None for a front that has neither."""
    outer = Roots(own, home=home) if own else None
    return outer if of_token is None else TokenRoots(of_token, outer)


def real_path(path: str) -> str:
    return paths.normal(path) if paths.bucket(path) else Path(os.path.realpath(path)).as_posix()
