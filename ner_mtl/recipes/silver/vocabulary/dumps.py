"""A wiki read from local dump files, through their index."""

import hashlib
import json
import logging
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from ner_mtl._internal.files import visible_files
from ner_mtl.errors import InputError, NerMtlError
from ner_mtl.recipes.silver.vocabulary.dump_index import DumpIndex
from ner_mtl.recipes.silver.vocabulary.dump_xml import wikitext
from ner_mtl.recipes.silver.vocabulary.source import ARTICLES, CATEGORIES, MOST_REDIRECTS, Members, Page, follow

log = logging.getLogger(__name__)

_TEXTS_IN_BATCH = 100
_AMONG = "IN (SELECT value FROM json_each(?))"


def dump_files(paths: Sequence[str]) -> list[Path]:
    """The files named, and the dumps in the folders named. A shard may be called pages-articles1.xml-p1p224167.bz2."""
    files: list[Path] = []
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(path, "no such file or folder")
        names = visible_files(path) if path.is_dir() else ()
        found = [file for file in names if ".xml" in file.name.lower() and not file.name.endswith("-rss.xml")]
        if path.is_dir() and not found:
            raise InputError(path, "holds no file with .xml in its name")
        files += found or [path]
    return list({file.resolve(): file for file in files}.values())


def _report_cuts(indexes: list[DumpIndex], allow_cut: bool) -> None:
    cuts = [
        f"{index.file.path}: the dump is cut off "
        + (f"after page {done.pages:,}, {done.last_title!r}" if done.pages else "before its first page ends")
        for index in indexes
        if not (done := index.state).is_whole
    ]
    if cuts and not allow_cut:
        raise NerMtlError(f"{'; '.join(cuts)}. Finish the download, or set `allow_cut_dumps` to use the whole pages")
    for cut in cuts:
        log.warning("%s; the vocabulary lacks what came after", cut)


class DumpSource:
    """Each question is one scan of the table of pages, which costs less than keeping indexes of it would."""

    def __init__(self, database: sqlite3.Connection, files: Sequence[Path], allow_cut: bool) -> None:
        self.database = database
        self.indexes = [DumpIndex(database, file) for file in files]
        for index in self.indexes:
            index.complete()
        _report_cuts(self.indexes, allow_cut)
        self.is_whole = all(index.state.is_whole for index in self.indexes)
        versions = sorted((index.state.digest, index.state.changed) for index in self.indexes)
        self.identity = hashlib.sha256(repr(versions).encode()).hexdigest()[:16]

    def _select(self, columns: str, condition: str, *lists: Collection[str]) -> Iterator[Any]:
        dumps = ", ".join(str(index.id) for index in self.indexes)
        query = f"SELECT {columns} FROM pages WHERE dump IN ({dumps}) AND {condition}"
        return self.database.execute(query, [json.dumps(list(each), ensure_ascii=False) for each in lists])

    def _articles(self, columns: str, titles: Collection[str]) -> Iterator[Any]:
        return self._select(columns, f"namespace = {ARTICLES} AND title {_AMONG}", titles)

    def site(self) -> str:
        return self.indexes[0].site.name

    def members(self, categories: list[str]) -> Iterator[dict[str, Members]]:
        members = {category: Members([], []) for category in categories}
        for namespace, title, names in self._select("namespace, title, categories", "categories != ''"):
            for name in names.split("|"):
                if name in members:
                    (members[name].subcategories if namespace == CATEGORIES else members[name].articles).append(title)
        yield members

    def texts(self, titles: list[str]) -> Iterator[dict[str, str]]:
        places = {title: place for title, *place in self._articles("title, dump, start, size", titles)}
        for index in self.indexes:
            wanted = sorted((start, size, title) for title, (dump, start, size) in places.items() if dump == index.id)
            pages = index.file.stretches((start, size) for start, size, _ in wanted)
            texts = ((title, wikitext(page)) for (_, _, title), page in zip(wanted, pages, strict=True))
            while batch := dict(islice(texts, _TEXTS_IN_BATCH)):
                yield batch
        yield {title: "" for title in titles if title not in places}

    def targets(self, titles: list[str]) -> Iterator[dict[str, str | None]]:
        found: dict[str, str | None] = {}
        asked = wanted = set(titles)
        for _ in range(MOST_REDIRECTS):
            found.update(self._articles("title, redirect", wanted))
            wanted = {target for target in found.values() if target and not target.endswith("#")} - asked
            if not wanted:
                break
            asked = asked | wanted
        redirects = {title: target for title, target in found.items() if target}
        yield {title: target if (target := follow(title, redirects)) in found else None for title in titles}

    def pages(self, titles: list[str]) -> Iterator[dict[str, Page]]:
        pages = {title: Page([], [], False) for title in titles}
        for title, categories, is_disambiguation in self._articles("title, categories, is_disambiguation", titles):
            pages[title] = Page(categories.split("|") if categories else [], [], bool(is_disambiguation))
        for title, target in self._select("title, redirect", f"redirect {_AMONG}", pages):
            pages[target].redirects.append(title)
        yield pages
