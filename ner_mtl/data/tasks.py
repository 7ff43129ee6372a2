"""Finding and reading the corpora that `--tasks` names."""

import logging
import os
import shlex
from dataclasses import replace
from pathlib import Path

from ner_mtl._internal.files import cache_folder, visible_files
from ner_mtl._internal.progress import progress
from ner_mtl.data.catalog.download import digest_of, download, matching_files
from ner_mtl.data.catalog.named import CORPORA, SAMPLES
from ner_mtl.data.catalog.sample import SAMPLE_FOLDER
from ner_mtl.data.corpus import SPLITS, Corpus
from ner_mtl.data.paths import read_parts
from ner_mtl.data.splitting.splits import Parts, complete_splits, fold_splits
from ner_mtl.data.task_spec import TaskEntry, task_entries
from ner_mtl.errors import InputError, NerMtlError
from ner_mtl.text.japanese import language_of

log = logging.getLogger(__name__)


def parse_tasks(spec: str) -> dict[str, Path | None]:
    """Each task's name, with the path of its corpus unless it is a named one. Nothing is read."""
    return {entry.name: entry.path for entry in task_entries(spec)}


def task_sources(spec: str) -> dict[str, str]:
    """Each task's own `--tasks` entry, which holds in any working folder."""
    return {entry.name: str(entry._replace(path=entry.path and entry.path.resolve())) for entry in task_entries(spec)}


def _places(name: str) -> list[Path]:
    """Where a named corpus is looked for. The last is the cache, which takes downloads."""
    roots = os.environ.get("NER_MTL_DATA"), cache_folder()
    return [Path(root, name).expanduser() for root in roots if root]


def _local_folder(name: str) -> Path | None:
    if name in SAMPLES:
        return SAMPLE_FOLDER
    return next((folder for folder in _places(name) if folder.is_dir() and any(folder.iterdir())), None)


def tasks_at_hand() -> list[str]:
    """The named corpora that need no download."""
    return list(filter(_local_folder, CORPORA))


def sizes_at_hand() -> dict[str, int]:
    """The bytes in each of those corpora."""
    folders = {name: folder for name in CORPORA if (folder := _local_folder(name))}
    return {
        name: sum(file.stat().st_size for file in visible_files(folder) if file.exists())
        for name, folder in folders.items()
    }


def _gareev_help(entries: list[TaskEntry]) -> str:
    others = [str(entry) for entry in entries if entry.name != "gareev"]
    return (
        "Gareev's corpus is not here, and cannot be downloaded: its authors send it on request.\n"
        "  To get it: write to Rinat Gareev; his address is at https://github.com/natasha/corus, under Gareev.\n"
        "  Unpack rus-ner-news-corpus.iob.tar.gz in "
        f"{' or '.join(map(str, _places('gareev')))}\n"
        f"  This runs without it: python -m ner_mtl.train --tasks {shlex.quote(','.join(others) or 'persons1000')}"
    )


def _check_available(entries: list[TaskEntry]) -> None:
    for name, path, *_ in entries:
        if path and not path.exists():
            hint = f". Heads go before the path: {name}:nested=PATH" if ":" in path.name else ""
            raise InputError(path, f"no such file or folder, for the task {name}{hint}")
        if name == "gareev" and not path:
            folder = _local_folder(name)
            if not folder or not matching_files(folder, CORPORA[name].patterns):
                raise NerMtlError(_gareev_help(entries))


def _named_parts(name: str) -> Parts:
    named = (CORPORA | SAMPLES)[name]
    if not (folder := _local_folder(name)):
        folder = _places(name)[-1]
        try:
            download(named.sources, named.patterns, named.digest, folder)
        except OSError:
            # Another run may have finished the same download first.
            if not _local_folder(name):
                raise
    parts: Parts = {}
    for split, patterns in named.files.items():
        for pattern in patterns:
            if not (files := matching_files(folder, [pattern])):
                raise InputError(folder, f"has no {pattern}; complete this folder, or remove it to have it downloaded")
            for file in progress(files, f"reading {name}", unit="file"):
                parts.setdefault(named.split_of(file) if named.split_of else split, []).append(named.reader(file))
    if named.digest and digest_of(folder, named.patterns) != named.digest:
        log.warning("%s: %s differs from the published corpus, so its scores are not comparable", name, folder)
    return parts


def _load(entry: TaskEntry) -> Corpus:
    name, path, heads, fold = entry
    parts = read_parts(path) if path else _named_parts(name)
    corpus = replace(fold_splits(name, parts, fold) if fold else complete_splits(name, parts), heads=heads)
    if not any(document.spans for document in corpus.train):
        raise NerMtlError(f"{name}: the training documents have no labels")
    if corpus.kind == "words" and (heads.entities == "nested" or heads.relations):
        raise NerMtlError(f"{name} has a label for every word, so it takes the head crf or mlp, not {heads}")
    if fold or (path and parts.keys() != {"train", "dev", "test"}):
        sizes = len(corpus.train), len(corpus.dev), len(corpus.test)
        log.info("%s: split by document into %d train, %d dev and %d test", name, *sizes)
    if language_of(document.text for document in corpus.train) == "ja":
        train, dev, test = ([replace(document, language="ja") for document in corpus.split(split)] for split in SPLITS)
        return replace(corpus, train=train, dev=dev, test=test)
    return corpus


def load_tasks(spec: str) -> list[Corpus]:
    """The corpora, in order. If any is out of reach, nothing is downloaded or read."""
    entries = task_entries(spec)
    _check_available(entries)
    return list(map(_load, entries))
