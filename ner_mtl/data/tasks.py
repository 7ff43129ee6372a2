"""From tasks to their corpora: read, relabelled and split."""

import logging
import shlex
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from ner_mtl._internal.files import visible_files
from ner_mtl.data.catalog.local import how_to_request, local_folder, read_named
from ner_mtl.data.catalog.named import CORPORA
from ner_mtl.data.corpus import SPLITS, Corpus, Split
from ner_mtl.data.label_map import check_label_map, labels_in, relabel, warn_of_unused
from ner_mtl.data.options import ReadOptions
from ner_mtl.data.paths import read_parts
from ner_mtl.data.splitting.groups import check_group
from ner_mtl.data.splitting.splits import Parts, complete_splits, documents_in, fold_splits
from ner_mtl.data.task_spec import (
    IN_MEMORY,
    UNNAMED,
    CorpusSource,
    TaskEntry,
    Tasks,
    format_tasks,
    task_entries,
    with_source,
)
from ner_mtl.data.task_syntax import OPTION_NAMES
from ner_mtl.document import Document
from ner_mtl.errors import InputError, NerMtlError
from ner_mtl.text.japanese import language_of

log = logging.getLogger(__name__)


class CorpusOnRequestError(NerMtlError):
    """The corpus of `task` is not here, and its authors send it only on request. `advice` says how to get it."""

    def __init__(self, task: str, advice: str, other_tasks: str = "") -> None:
        super().__init__(task, advice, other_tasks)
        self.task, self.advice, self._other_tasks = task, advice, other_tasks

    def __str__(self) -> str:
        tasks = shlex.quote(self._other_tasks or "persons1000")
        return f"{self.advice}\n  This runs without it: python -m ner_mtl.train --tasks {tasks}"


def parse_tasks(tasks: Tasks) -> dict[str, Path | None]:
    """Each task's name, with the path of its corpus if it has one. Nothing is read."""
    return {entry.name: entry.path for entry in task_entries(tasks)}


def task_sources(tasks: Tasks) -> dict[str, str]:
    """Each task's own `--tasks` entry, which holds in any working folder."""
    return {entry.name: str(entry.resolved()) for entry in task_entries(tasks)}


def tasks_at_hand() -> list[str]:
    """The named corpora that need no download."""
    return list(filter(local_folder, CORPORA))


def sizes_at_hand() -> dict[str, int]:
    """The bytes in each of those corpora."""
    folders = {name: folder for name in CORPORA if (folder := local_folder(name))}
    return {
        name: sum(file.stat().st_size for file in visible_files(folder) if file.exists())
        for name, folder in folders.items()
    }


def _missing(path: Path, name: str) -> NerMtlError:
    if path.name == IN_MEMORY:
        return NerMtlError(f"{name} was given as documents in Python; give them again, or their file as {name}=PATH")
    hint = ""
    if ":" in path.name or "=" in str(path):
        hint = f". Heads and options go before the path, as in {name}:nested:field=body=PATH. The options are "
        hint += ", ".join(OPTION_NAMES)
    return InputError(path, f"no such file or folder, for the task {name}{hint}")


def check_available(entries: Sequence[TaskEntry]) -> None:
    """Before anything is downloaded or read."""
    for entry in entries:
        for path in filter(None, [entry.path, *entry.split_paths.values()]):
            if not path.exists():
                raise _missing(path, entry.name)
        if entry.named and (advice := how_to_request(entry.named)):
            raise CorpusOnRequestError(entry.name, advice, format_tasks(one for one in entries if one is not entry))


def read_task(entry: TaskEntry) -> Parts:
    """A task's documents with the splits that they have, after its label map and its paths for splits."""
    options = entry.options
    reading = replace(options, train=None, dev=None, test=None)
    parts: Parts = {split: [list(documents)] for split, documents in (entry.documents or {}).items()}
    if entry.path or entry.named:
        parts = read_parts(entry.path, reading) if entry.path else read_named(str(entry.named))
    if options.train and None in parts:
        raise NerMtlError(f"{entry.name}: give the training set as the corpus or as `train`, not as both")
    for split, path in entry.split_paths.items():
        if split in parts:
            log.info("%s: %s replaces the corpus's own %s set", entry.name, path, split)
        parts[split] = list(chain.from_iterable(read_parts(path, reading).values()))
    if options.group:
        check_group(documents_in(parts), options.group, entry.name)
    if options.labels:
        # Numbers may have named a dataset's tags, which the reader has seen to.
        names = {old: new for old, new in check_label_map(options.labels).items() if not old.isdecimal()}
        warn_of_unused(names, labels_in(documents_in(parts)), entry.name)
        for documents in chain.from_iterable(parts.values()):
            documents[:] = (relabel(document, options.labels) for document in documents)
    return parts


def read_source(
    source: CorpusSource | None, options: ReadOptions, name: str = UNNAMED
) -> dict[Split | None, list[Document]]:
    """A corpus that is no task, with the splits that it has. A named one is split as for training."""
    entry = TaskEntry(name, options=options)
    entry = entry if source is None else with_source(entry, source)
    if entry.named:
        (corpus,) = load_tasks([entry._replace(name=entry.named)])
        return {split: list(corpus.split(split)) for split in SPLITS}
    if not (parts := read_task(entry)):
        raise NerMtlError("give a corpus, or its splits as train, dev and test")
    if None in parts and len(parts) > 1:
        parts["train"] = parts.get("train", []) + parts.pop(None)
    return {split: list(chain.from_iterable(parts[split])) for split in (*SPLITS, None) if split in parts}


def split_task(entry: TaskEntry, parts: Parts) -> Corpus:
    name, group = entry.name, entry.options.group
    corpus = fold_splits(name, parts, entry.fold, group) if entry.fold else complete_splits(name, parts, group)
    corpus = replace(corpus, heads=entry.heads)
    if entry.fold or (not entry.named and parts.keys() != set(SPLITS)):
        sizes = len(corpus.train), len(corpus.dev), len(corpus.test)
        log.info("%s: split by %s into %d train, %d dev and %d test", name, group or "document", *sizes)
    if language_of(document.text for document in corpus.train) == "ja":
        train, dev, test = ([replace(document, language="ja") for document in corpus.split(split)] for split in SPLITS)
        return replace(corpus, train=train, dev=dev, test=test)
    return corpus


def load_tasks(tasks: Tasks) -> list[Corpus]:
    """The corpora, in order. If any is out of reach, nothing is downloaded or read."""
    entries = task_entries(tasks)
    check_available(entries)
    corpora = [split_task(entry, read_task(entry)) for entry in entries]
    for corpus in corpora:
        if not any(document.spans for document in corpus.train):
            raise NerMtlError(f"{corpus.name}: the training documents have no labels")
    return corpora


def scorable_texts(tasks: Tasks) -> list[str]:
    """The texts that a model may be scored on: dev and test, or all of a corpus that names no training set."""
    check_available(entries := task_entries(tasks))
    documents: list[Document] = []
    for entry in entries:
        parts = read_task(entry)
        if entry.named or "train" in parts:
            corpus = split_task(entry, parts)
            documents += [*corpus.dev, *corpus.test]
        else:
            documents += documents_in(parts)
    return [document.text for document in documents]
