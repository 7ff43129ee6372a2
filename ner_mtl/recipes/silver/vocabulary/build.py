"""The vocabulary stage: glossaries and Wikipedia into one folder."""

import logging
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from ner_mtl._internal.files import file_sha256, write_whole
from ner_mtl.errors import InputError, NerMtlError
from ner_mtl.gazetteer.entries import Entry, merged
from ner_mtl.gazetteer.glossary import LOOSE_SEPARATOR, read_vocabulary
from ner_mtl.recipes.silver.vocabulary.options import VocabularyOptions
from ner_mtl.recipes.silver.vocabulary.store import open_store
from ner_mtl.recipes.tables import as_csv

log = logging.getLogger(__name__)

VOCABULARY_FILE, SUMMARIES_FILE, PROGRESS_FILE = "vocabulary.csv", "summaries.jsonl", "wikipedia.sqlite"
_DIGEST_FILE = ".vocabulary.sha256"


def _from_wikipedia(options: VocabularyOptions, folder: Path) -> list[Entry]:
    from ner_mtl.recipes.silver.vocabulary.wikipedia import Wikipedia

    wikipedia, progress = Wikipedia(options), folder / PROGRESS_FILE
    kept = f"What was done is kept in {progress}, and the same command goes on from there"
    with open_store(progress) as store:
        if answers := len(store):
            log.info("going on from the %d answers kept in %s", answers, progress)
        try:
            return wikipedia.gather(store, folder / SUMMARIES_FILE)
        except KeyboardInterrupt:
            log.warning("stopped. %s", kept)
            raise
        except NerMtlError as error:
            if store.is_empty():
                raise
            raise NerMtlError(f"{error}. {kept}") from None


def _alias_cell(aliases: tuple[str, ...]) -> str:
    needs_bar = len(aliases) == 1 and LOOSE_SEPARATOR.search(aliases[0])
    return " | ".join(aliases) + (" |" if needs_bar else "")


def write_vocabulary(path: Path, entries: Iterable[Entry]) -> None:
    rows = [
        {"name": e.name, "label": e.label, "aliases": _alias_cell(e.aliases), "source": e.source, "links": e.links}
        for e in entries
    ]
    # Excel reads a file as UTF-8 only after a byte order mark.
    write_whole(path, "\ufeff" + as_csv(rows))


def _write_keeping_edits(entries: list[Entry], folder: Path) -> None:
    path, written = folder / VOCABULARY_FILE, folder / _DIGEST_FILE
    if path.exists() and not (written.exists() and written.read_text() == file_sha256(path)):
        copy = next(free for number in count(1) if not (free := path.with_suffix(f".edited-{number}.csv")).exists())
        path.rename(copy)
        log.warning("%s was edited, and is built anew. The edited file is now %s", path, copy)
    write_vocabulary(path, entries)
    write_whole(written, file_sha256(path))


def _check_folder(options: VocabularyOptions, folder: Path) -> None:
    """The stage must neither read its own result back, nor write over a file that it did not make."""
    vocabulary, summaries = (folder / VOCABULARY_FILE).resolve(), folder / SUMMARIES_FILE
    for path in *options.glossaries, *options.exclude:
        if vocabulary.is_relative_to(Path(path).resolve()):
            raise InputError(path, f"is or holds the {VOCABULARY_FILE} that this run writes; give another output")
    has_run = (folder / _DIGEST_FILE).exists() or (folder / PROGRESS_FILE).exists()
    if not has_run and summaries.exists() and summaries.stat().st_size:
        raise InputError(summaries, "is in the way, and not from an earlier run; give another output")


def write_vocabulary_stage(options: VocabularyOptions, folder: Path) -> list[Entry]:
    """Write the vocabulary and the summaries into `folder`, going on from whatever was fetched there before."""
    options.check()
    _check_folder(options, folder)
    entries = read_vocabulary(*options.glossaries, encoding=options.encoding)
    if options.categories:
        entries = merged([*entries, *_from_wikipedia(options, folder)])
    if not entries:
        advice = "relax the filters or go deeper" if options.categories else "the glossaries hold no names"
        raise NerMtlError(f"the vocabulary is empty: {advice}")
    if not options.categories:
        write_whole(folder / SUMMARIES_FILE, "")
    _write_keeping_edits(entries, folder)
    aliases, labelled = sum(len(entry.aliases) for entry in entries), sum(bool(entry.label) for entry in entries)
    log.info(
        "%s: %d entries, %d with a label, and %d aliases", folder / VOCABULARY_FILE, len(entries), labelled, aliases
    )
    return entries
