"""What has been fetched so far, kept in SQLite so that a stopped run goes on where it was."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ner_mtl._internal.database import open_database
from ner_mtl._internal.progress import progress

# Given keys, yields their values batch by batch, each key once.
Fetch = Callable[[list[str]], Iterable[dict[str, Any]]]

# A change to what is stored takes a new number, and the old contents are then dropped.
_VERSION = 1
_TABLES = {
    "answers": "kind, key, value, UNIQUE (kind, key)",
    "dumps": "id INTEGER PRIMARY KEY, path UNIQUE, state",
    "pages": "dump, namespace, title, start, size, categories, redirect, is_disambiguation",
}


def batches(items: Sequence[str], size: int) -> Iterator[Sequence[str]]:
    return (items[start : start + size] for start in range(0, len(items), size))


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def __len__(self) -> int:
        return self.database.execute("SELECT count(*) FROM answers").fetchone()[0]

    def is_empty(self) -> bool:
        return not self.database.execute("SELECT 1 FROM answers UNION ALL SELECT 1 FROM pages LIMIT 1").fetchone()

    def _row(self, kind: str, key: str) -> tuple[str] | None:
        return self.database.execute("SELECT value FROM answers WHERE kind = ? AND key = ?", (kind, key)).fetchone()

    def values(self, kind: str, keys: Iterable[str], fetch: Fetch) -> Iterator[tuple[str, Any]]:
        """Each key with its value as JSON has it. Those not stored yet are fetched first, a commit to each batch."""
        keys = sorted(set(keys))
        if lacking := [key for key in keys if self._row(kind, key) is None]:
            with progress(desc=kind.split()[0], total=len(lacking), unit="page", delay=0) as bar:
                for batch in fetch(lacking):
                    rows = [(kind, key, json.dumps(value, ensure_ascii=False)) for key, value in batch.items()]
                    with self.database:
                        self.database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", rows)
                    bar.update(len(rows))
        return ((key, json.loads((self._row(kind, key) or ["null"])[0])) for key in progress(keys, kind.split()[0]))

    def forget(self, kind: str, keys: Iterable[str]) -> None:
        with self.database:
            self.database.executemany("DELETE FROM answers WHERE kind = ? AND key = ?", [(kind, key) for key in keys])


@contextmanager
def open_store(path: Path) -> Iterator[Store]:
    with open_database(path, when_busy="another run is using this folder") as database:
        if database.execute("PRAGMA user_version").fetchone()[0] != _VERSION:
            for table, columns in _TABLES.items():
                database.executescript(f"DROP TABLE IF EXISTS {table}; CREATE TABLE {table} ({columns})")
            database.execute(f"PRAGMA user_version = {_VERSION}")
        yield Store(database)
