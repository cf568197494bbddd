"""Lists a prefix, with its folders side by side."""

import re
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, wait
from typing import Any

import obstore
from obstore.exceptions import BaseError

from anchorsmith.errors import InputError, Reason
from anchorsmith.storage import paths
from anchorsmith.storage.base import Stamp, is_litter
from anchorsmith.storage.image_header import IMAGE_SUFFIXES
from anchorsmith.storage.stores import traffic

MOST_BRANCHES = 64
"""Past this many folders, pages of a thousand keys take fewer requests than a listing of each."""
DATA_SUFFIXES = IMAGE_SUFFIXES | {
    *("txt", "xml", "json", "jsonl", "manifest", "csv", "tsv", "parquet", "yaml", "yml", "data"),
    *("record", "records", "tfrec", "tfrecord", "tfrecords"),
}


def tag_of(entry: Any) -> str:
    """Some stores quote an ETag in a header and not in a listing, and proxies weaken it."""
    return str(entry["e_tag"] or "").removeprefix("W/").strip('"')


def stamp_of(entry: Any) -> Stamp:
    return Stamp(tag_of(entry), entry["size"], int(entry["last_modified"].timestamp()))


def odd_key(error: Exception) -> str:
    """The key at which a listing failed for being no path, as with a doubled slash."""
    found = re.search(r'(?s)Path "(.*?)" contained empty|Error parsing Path "(.*?)":', str(error))
    return (found[1] or found[2]) if found else ""


class Listing:
    def __init__(self, store: Any, check_count: Callable[[int], None]) -> None:
        self._store, self._check_count, self._traffic = store, check_count, traffic.shared()
        self._found: dict[str, Stamp] = {}
        self._in_doubt: set[str] = set()
        """Folders with an empty object that may be a marker: a flat listing drops its slash."""

    def of(self, prefix: str) -> dict[str, Stamp]:
        """By key. A marker of a folder, such as `old.txt/`, is no file."""
        start = self._traffic.pool.submit
        running = {start(self._add_folder, prefix, MOST_BRANCHES)}
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            running.update(
                start(self._add_folder, *folder) for each in done for folder in each.result()
            )
        folders = {prefix, *map(paths.parent, self._found)}
        for level in self._traffic.each(self._level, list(self._in_doubt)):
            folders.update(level["common_prefixes"])
        return {
            key: stamp for key, stamp in self._found.items() if stamp.size or key not in folders
        }

    def _add_folder(self, prefix: str, branches: int) -> list[tuple[str, int]]:
        """Returns the folders that are still to be listed, each with its share of `branches`."""
        if branches < 2 and not self._add_all(prefix):
            return []
        try:
            level = self._level(prefix)
        except BaseError as error:
            if not odd_key(error):
                raise
            self._pass_over(prefix)
            return []
        folders = [each for each in level["common_prefixes"] if not is_litter(paths.name(each))]
        if len(folders) > branches > 1 and not self._add_all(prefix):
            return []
        self._add([entry for entry in level["objects"] if entry["path"] != prefix])
        return [(folder, branches // len(folders)) for folder in folders]

    def _add_all(self, prefix: str) -> str:
        """Returns the odd key that was in the way, if one was."""
        entries, key = self._flat(prefix)
        self._add(entries)
        empty = (
            entry["path"] for entry in entries if not entry["size"] and entry["path"] != prefix
        )
        self._in_doubt.update(path.rpartition("/")[0] for path in empty if paths.suffix(path))
        return key

    def _level(self, prefix: str) -> Any:
        return self._traffic.patiently(
            lambda: obstore.list_with_delimiter(self._store, prefix or None)
        )

    def _flat(self, prefix: str, offset: str | None = None) -> tuple[list[Any], str]:
        """All that is below `prefix`, or else the first odd key."""

        def pages() -> list[Any]:
            entries: list[Any] = []
            for page in obstore.list(self._store, prefix or None, offset=offset, chunk_size=1000):
                entries += page
                self._check_count(len(entries))
            return entries

        try:
            return self._traffic.patiently(pages), ""
        except BaseError as error:
            if key := odd_key(error):
                return [], key
            raise

    def _pass_over(self, folder: str) -> None:
        """Of a folder with a doubled slash, only the first such key and the keys from 0 on show."""
        (_, key), (rest, another) = self._flat(folder), self._flat(folder, folder + "/0")
        suffixes = {paths.suffix(path) for path in (key, *(entry["path"] for entry in rest))}
        if another or not folder or key.endswith("/") or suffixes & DATA_SUFFIXES:
            raise InputError(
                Reason.BAD_DATASET,
                f"the key {key} is not a plain path, which keeps its folder from being listed; "
                "rename it, or point at a folder beside it",
            )

    def _add(self, entries: list[Any]) -> None:
        self._found.update((entry["path"], stamp_of(entry)) for entry in entries)
        self._check_count(len(self._found))
