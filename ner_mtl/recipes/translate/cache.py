"""Translations on disk, so that none is made or paid for twice."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ner_mtl._internal.database import open_database
from ner_mtl.recipes.translate.backend import Translation

# A commit survives a killed process.
_SET_UP = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS translations (key BLOB PRIMARY KEY, text TEXT NOT NULL, flaw TEXT);
CREATE TEMP TABLE noted (key BLOB PRIMARY KEY) WITHOUT ROWID;
"""


class Cache:
    def __init__(self, database: sqlite3.Connection, identity: Sequence[object]) -> None:
        self._database, self._identity = database, json.dumps(identity)
        self._writing = threading.Lock()

    def _key(self, segment: str) -> bytes:
        return hashlib.blake2b(f"{self._identity}\n{segment}".encode(), digest_size=16).digest()

    def get(self, segment: str) -> Translation | None:
        query = "SELECT text, flaw FROM translations WHERE key = ?"
        row = self._database.execute(query, [self._key(segment)]).fetchone()
        return row and Translation(*row)

    def add(self, translations: dict[str, Translation]) -> None:
        rows = [(self._key(segment), *translation) for segment, translation in translations.items()]
        with self._writing, self._database:
            self._database.executemany("INSERT INTO translations VALUES (?, ?, ?)", rows)

    def note(self, segment: str) -> bool:
        """Whether this run notes the segment for the first time. Notes are not kept."""
        return self._database.execute("INSERT OR IGNORE INTO noted VALUES (?)", [self._key(segment)]).rowcount > 0


@contextmanager
def open_cache(path: Path, identity: Sequence[object]) -> Iterator[Cache]:
    """Only what was translated under the same `identity` is found."""
    # Two runs at once would both pay.
    with open_database(path, "another run is using this cache; wait for it, or give another --cache") as database:
        database.executescript(_SET_UP)
        yield Cache(database, identity)
