"""Opening a SQLite file that keeps finished work between runs."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ner_mtl.errors import InputError

_WAIT_SECONDS = 60
_FULL = "if the disk is full, free some space and run again to go on"
_DAMAGED = "if the name is right, the file is damaged: delete it to start afresh"


def database_error(path: Path, error: BaseException, when_busy: str | None = None) -> InputError:
    """What SQLite said, with the file's name and what to do."""
    advice = {
        sqlite3.SQLITE_BUSY: when_busy or "another run is using it",
        sqlite3.SQLITE_FULL: _FULL,
        sqlite3.SQLITE_IOERR: _FULL,
        sqlite3.SQLITE_CANTOPEN: f"check that this file can be written; {_FULL}",
        sqlite3.SQLITE_READONLY: "check that this file can be written",
    }
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return InputError(path, f"{error}; {advice.get(primary_code, _DAMAGED)}")


@contextmanager
def open_database(path: Path, when_busy: str | None = None) -> Iterator[sqlite3.Connection]:
    """A connection, for any thread. SQLite's errors inside the block become an `InputError`.

    With `when_busy`, the file is this run's alone until the block ends or the process dies, and another run is
    refused at once with those words. Without it, runs share the file and wait for each other's writes.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    timeout = 0 if when_busy else _WAIT_SECONDS
    try:
        with closing(sqlite3.connect(path, timeout=timeout, check_same_thread=False)) as database:
            if when_busy:
                database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            yield database
    except sqlite3.DatabaseError as error:
        raise database_error(path, error, when_busy) from None
