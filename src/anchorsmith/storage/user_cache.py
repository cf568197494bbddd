"""The cache of in-process jobs: one SQLite file in the user's cache folder.

A cache that cannot be opened or written is no reason to fail a job, so its errors are passed over.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Annotated

import msgspec

from anchorsmith.environment import FromEnvironment, load

KEYS_A_QUERY = 900
SCHEMA = """
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS entries (key BLOB UNIQUE, data BLOB)
"""
USED_BYTES = """
SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
DROP_OLDEST = """
DELETE FROM entries WHERE rowid <= (SELECT (9 * min(rowid) + max(rowid)) / 10 FROM entries)
"""


class _Settings(FromEnvironment, frozen=True):
    cache_bytes: Annotated[int, msgspec.Meta(ge=0)] = 2 << 30
    cache_folder: str = ""


class UserCache:
    def __init__(self) -> None:
        import platformdirs

        settings = load(_Settings)
        self.budget_bytes = settings.cache_bytes
        folder = settings.cache_folder or platformdirs.user_cache_dir("anchorsmith")
        self.file = Path(folder, "objects.sqlite")

    def get(self, keys: list[bytes]) -> list[bytes | None]:
        found: dict[bytes, bytes] = {}
        with suppress(OSError, sqlite3.Error), self._opened() as database:
            for start in range(0, len(keys), KEYS_A_QUERY):
                some = keys[start : start + KEYS_A_QUERY]
                query = f"SELECT key, data FROM entries WHERE key IN ({','.join('?' * len(some))})"
                found.update(database.execute(query, some).fetchall())
        return list(map(found.get, keys))

    def keep(self, entries: dict[bytes, bytes]) -> None:
        with suppress(OSError, sqlite3.Error), self._opened() as database:
            database.executemany("REPLACE INTO entries VALUES (?, ?)", entries.items())
            while database.execute(USED_BYTES).fetchone()[0] > self.budget_bytes:
                if not database.execute(DROP_OLDEST).rowcount:
                    break

    def clear(self) -> None:
        for ending in ("", "-journal"):
            Path(f"{self.file}{ending}").unlink(missing_ok=True)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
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
