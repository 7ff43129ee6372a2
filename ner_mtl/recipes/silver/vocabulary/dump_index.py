"""One pass over a dump that notes each page's place, categories and redirect, and can be stopped at any time."""

import hashlib
import json
import logging
import sqlite3
from dataclasses import dataclass, field
from pathlib import Path

from ner_mtl._internal.progress import progress
from ner_mtl.errors import InputError
from ner_mtl.recipes.silver.vocabulary.dump_file import DumpFile, Restart
from ner_mtl.recipes.silver.vocabulary.dump_xml import DUMP_END, DUMP_START, PAGE_END, PAGE_START, PageRow, Site

log = logging.getLogger(__name__)

_SAMPLE = 1 << 16
_LARGEST_PAGE = 64 << 20
XML_BETWEEN_COMMITS = 32 << 20


@dataclass
class State:
    # The file as it was: its size, time of change, and a digest of its first and last bytes.
    size: int
    changed: int
    digest: str
    # How far the XML has been indexed.
    place: int = 0
    pages: int = 0
    last_title: str = ""
    is_read: bool = False
    is_whole: bool = False
    restarts: list[Restart] = field(default_factory=list)


def _digest(path: Path, size: int) -> str:
    with path.open("rb") as file:
        head = file.read(min(size, _SAMPLE))
        file.seek(max(0, size - _SAMPLE))
        return hashlib.sha256(head + file.read(min(size, _SAMPLE))).hexdigest()


def _header(dump: DumpFile) -> bytes:
    header = b""
    for chunk in dump.chunks(0):
        header += chunk
        if PAGE_START in header or len(header) > _SAMPLE:
            break
    # With no XML at all, it was cut off before its first compressed block ended.
    if header and DUMP_START not in header[:_SAMPLE]:
        raise InputError(dump.path, "this is not a MediaWiki XML dump (.xml, .bz2, .gz or .xz); use pages-articles")
    return header.partition(PAGE_START)[0]


class DumpIndex:
    """A file's rows in the table `pages`."""

    def __init__(self, database: sqlite3.Connection, path: Path) -> None:
        self.database = database
        stat, key = path.stat(), str(path.resolve())
        database.execute("INSERT OR IGNORE INTO dumps (path) VALUES (?)", (key,))
        self.id, saved = database.execute("SELECT id, state FROM dumps WHERE path = ?", (key,)).fetchone()
        now = State(stat.st_size, stat.st_mtime_ns, _digest(path, stat.st_size))
        then = State(**json.loads(saved)) if saved else now
        if not then.is_whole and then.size < now.size and _digest(path, then.size) == then.digest:
            # The rest of it has been downloaded.
            then.size, then.changed, then.digest, then.is_read = now.size, now.changed, now.digest, False
        elif (then.size, then.changed, then.digest) != (now.size, now.changed, now.digest):
            database.execute("DELETE FROM pages WHERE dump = ?", (self.id,))
            then = now
        self.state, self.file = then, DumpFile(path, then.restarts)
        self.site = Site(_header(self.file))
        self._save([], then.place)

    def _save(self, rows: list[PageRow], place: int) -> None:
        state = self.state
        state.place, state.restarts = place, self.file.restarts
        state.pages += len(rows)
        state.last_title = rows[-1].title if rows else state.last_title
        with self.database:
            self.database.executemany(f"INSERT INTO pages VALUES ({self.id}, ?, ?, ?, ?, ?, ?, ?)", rows)
            self.database.execute("UPDATE dumps SET state = ? WHERE id = ?", (json.dumps(vars(state)), self.id))

    def complete(self) -> None:
        """Index what is left of the file."""
        state, path = self.state, self.file.path
        if state.is_read:
            return
        if state.pages:
            log.info("%s: going on after page %d, %r", path, state.pages, state.last_title)
        rows: list[PageRow] = []
        place, rest = state.place, bytearray()  # `rest` starts at `place`
        with progress(desc=path.name[-40:], total=state.size, unit="B") as bar:
            for chunk in self.file.chunks(place):
                searched, done = max(0, len(rest) - len(PAGE_END)), 0
                rest += chunk
                while (end := rest.find(PAGE_END, searched)) >= 0:
                    start = max(done, rest.find(PAGE_START, done, end))
                    if row := self.site.row(bytes(rest[start:end]), place + start):
                        rows.append(row)
                    searched = done = end + len(PAGE_END)
                del rest[:done]
                place += done
                if len(rest) > _LARGEST_PAGE:
                    raise InputError(path, "a page is over 64 MB; use a dump of current revisions, without history")
                if place - state.place > XML_BETWEEN_COMMITS:
                    self._save(rows, place)
                    rows = []
                bar.update(self.file.bytes_read - bar.n)
        state.is_read, state.is_whole = True, rest.rstrip().endswith(DUMP_END)
        self._save(rows, place)
