"""Lists a prefix of a bucket.

The pages of one listing come one after another, so the top folders are listed side by side. Each
folder gets a share of `MOST_BRANCHES`. One whose share is too small for its subfolders is listed
flat, with all that lies below it.

An *odd key* is no plain path, as with a doubled slash. obstore fails on the page that holds one.
"""

import re
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, wait
from typing import Any

import obstore
from obstore.exceptions import BaseError

from anchorsmith.errors import bad_dataset
from anchorsmith.storage import paths
from anchorsmith.storage.base import is_litter
from anchorsmith.storage.image_header import is_image
from anchorsmith.storage.stores.connection import request_threads, side_by_side
from anchorsmith.storage.stores.object_cache import Stamp

MOST_BRANCHES = 64
"""Past this many folders, pages of a thousand keys take fewer requests than a listing of each."""
ANNOTATION_SUFFIX = re.compile(
    r"txt|xml|jsonl?|manifest|[ct]sv|parquet|ya?ml|data|(tf)?rec(ords?)?"
)


def tag_of(entry: Any) -> str:
    """Some stores quote an ETag in a header and not in a listing, and proxies weaken it."""
    return str(entry["e_tag"] or "").removeprefix("W/").strip('"')


def stamp_of(entry: Any) -> Stamp:
    return Stamp(tag_of(entry), entry["size"], int(entry["last_modified"].timestamp()))


def odd_key_in(error: Exception) -> str:
    """Returns the odd key that a listing failed on. Any other error is raised again."""
    found = re.search(r'(?s)Path "(.*?)"(?: contained empty|:)', str(error))
    if not found:
        raise error
    return found[1]


class Listing:
    def __init__(self, store: Any, check_count: Callable[[int], None]) -> None:
        self._store = store
        self._check_count = check_count
        self._found: dict[str, Stamp] = {}
        self._in_doubt: set[str] = set()
        """Folders with an empty object that may be a marker: a flat listing drops its slash."""

    def of(self, prefix: str) -> dict[str, Stamp]:
        """Returns each file's stamp by key. A folder's marker, such as `old.txt/`, is no file."""
        start = request_threads().submit
        running = {start(self._add_folder, prefix, MOST_BRANCHES)}
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            for future in done:
                running.update(start(self._add_folder, *branch) for branch in future.result())

        folders = {prefix, *map(paths.parent, self._found)}
        for level in side_by_side(self._one_level, list(self._in_doubt)):
            folders.update(level["common_prefixes"])
        return {
            key: stamp for key, stamp in self._found.items() if stamp.size or key not in folders
        }

    def _add_folder(self, prefix: str, branches: int) -> list[tuple[str, int]]:
        """Returns the subfolders that are still to be listed, each with its share of `branches`."""
        if branches < 2 and self._add_flat(prefix):
            return []
        try:
            level = self._one_level(prefix)
        except BaseError as error:
            self._pass_over(prefix, odd_key_in(error))
            return []
        folders = [each for each in level["common_prefixes"] if not is_litter(paths.name(each))]
        if len(folders) > branches > 1 and self._add_flat(prefix):
            return []
        self._add([entry for entry in level["objects"] if entry["path"] != prefix])
        return [(folder, branches // len(folders)) for folder in folders]

    def _add_flat(self, prefix: str) -> bool:
        """Adds all that is below `prefix`. Returns False if an odd key was in the way."""
        entries, odd_key = self._flat(prefix)
        self._add(entries)
        for entry in entries:
            key = entry["path"]
            if not entry["size"] and key != prefix and paths.suffix(key):
                self._in_doubt.add(key.rpartition("/")[0])
        return not odd_key

    def _one_level(self, prefix: str) -> Any:
        return obstore.list_with_delimiter(self._store, prefix or None)

    def _flat(self, prefix: str, after: str | None = None) -> tuple[list[Any], str]:
        """Returns all the entries below `prefix`, or else none and the first odd key."""
        entries: list[Any] = []
        try:
            for page in obstore.list(self._store, prefix or None, offset=after, chunk_size=1000):
                entries += page
                self._check_count(len(entries))
        except BaseError as error:
            return [], odd_key_in(error)
        return entries, ""

    def _pass_over(self, folder: str, odd_key: str) -> None:
        """Refuses a folder with an odd key, unless what can be seen of it is no part of a dataset.

        That is its first odd key, and the keys that sort after a doubled slash.
        """
        odd_key = self._flat(folder)[1] or odd_key
        rest, another_odd_key = self._flat(folder, after=f"{folder}/{paths.AFTER_SLASH}")
        keys = [odd_key, *(entry["path"] for entry in rest)]
        has_data = any(
            is_image(key) or ANNOTATION_SUFFIX.fullmatch(paths.suffix(key)) for key in keys
        )
        if has_data or another_odd_key or not folder or odd_key.endswith("/"):
            raise bad_dataset(
                f"the key {odd_key} is not a plain path, which keeps its folder from being listed; "
                "rename it, or point at a folder beside it"
            )

    def _add(self, entries: list[Any]) -> None:
        self._found.update((entry["path"], stamp_of(entry)) for entry in entries)
        self._check_count(len(self._found))
