"""The cache of in-process jobs: one SQLite file in the user's cache folder.

A cache that cannot be opened or written is no reason to fail a job, so its errors are passed over.
Rows are numbered as they are written. Over budget, the oldest tenth of them is dropped at a time.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Annotated

import msgspec

from anchorsmith.environment import FromEnvironment, load

SCHEMA = """
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS entries (key BLOB UNIQUE, data BLOB);
BEGIN
"""
USED_BYTES = """
SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
DROP_OLDEST = """
DELETE FROM entries WHERE rowid <= (SELECT (9 * min(rowid) + max(rowid)) / 10 FROM entries)
"""


class CacheSettings(FromEnvironment, frozen=True):
    cache_bytes: Annotated[int, msgspec.Meta(ge=0)] = 2 << 30
    cache_folder: str = ""


class UserCache:
    """It is a `CacheEntries`."""

    def __init__(self) -> None:
        import platformdirs

        settings = load(CacheSettings)
        self.budget_bytes = settings.cache_bytes
        folder = settings.cache_folder or platformdirs.user_cache_dir("anchorsmith")
        self.file = Path(folder, "objects.sqlite")

    def get(self, keys: list[bytes]) -> list[bytes | None]:
        """Returns the entry of each key, or None where there is none."""
        found: dict[bytes, bytes] = {}
        with suppress(OSError, sqlite3.Error), self._opened() as database:
            for key in keys:
                found.update(
                    database.execute(
                        "SELECT key, data FROM entries WHERE key = ?", [key]
                    ).fetchall()
                )
        return list(map(found.get, keys))

    def keep(self, entries: dict[bytes, bytes]) -> None:
        with suppress(OSError, sqlite3.Error), self._opened() as database:
            database.executemany("REPLACE INTO entries VALUES (?, ?)", entries.items())
            while database.execute(USED_BYTES).fetchone()[0] > self.budget_bytes:
                # Even an empty database takes some bytes.
                if not database.execute(DROP_OLDEST).rowcount:
                    break

    def clear(self) -> None:
        for ending in ("", "-journal"):
            Path(f"{self.file}{ending}").unlink(missing_ok=True)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """Yields a connection within one transaction. A damaged file is removed, to start anew."""
        self.file.parent.mkdir(parents=True, exist_ok=True)
        # It holds annotations that other users of the machine may have no right to.
        with suppress(FileExistsError):
            self.file.touch(0o600, exist_ok=False)
        try:
            with closing(sqlite3.connect(self.file)) as database, database:
                database.executescript(SCHEMA)
                yield database
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                self.clear()
            raise
