"""Tasks as users give them: the text of `--tasks`, or a mapping in Python."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

from ner_mtl.data.catalog.named import CORPORA, SAMPLES
from ner_mtl.data.corpus import SPLITS, Corpus, Split
from ner_mtl.data.label_map import check_label_map
from ner_mtl.data.options import ReadOptions
from ner_mtl.data.splitting.splits import FOLDS, Fold
from ner_mtl.data.task_syntax import OPTION_NAMES, EntryText, parse_entries
from ner_mtl.data.validation import checked_documents
from ner_mtl.document import Document, Tagged
from ner_mtl.errors import NerMtlError
from ner_mtl.tags import Heads

TASK_NAMES = (*CORPORA, *SAMPLES)
# Stands for the path of documents that were given in Python.
IN_MEMORY = "<documents>"
# The name of a corpus that was given without one.
UNNAMED = "corpus"
# The options that need no file to read.
_AFTER_READING = {"labels", "group", *SPLITS}

Source = str | os.PathLike[str] | Iterable[Document | Tagged]
CorpusSource = Source | Mapping[Any, Source]

_NAME = re.compile(r"[^\W_][\w-]{0,63}")
_FOLD = re.compile(r"(\d{1,4})/(\d{1,4})")
_SPLIT_NAMES: dict[object, Split | None] = {None: None, **{split: split for split in SPLITS}}
_SPLIT_NAMES |= dict.fromkeys(("validation", "valid", "val"), "dev")
_CHOICES = f"The named tasks are {', '.join(TASK_NAMES)}; give your own corpus as NAME=PATH."


@dataclass(frozen=True)
class Task:
    """A corpus with the settings to read and learn it, as a value in the mapping of tasks.

    Args:
        corpus: Documents, a path, a named corpus, or a mapping from train, dev and test to documents or paths.
        head: The kind of head, such as crf, mlp or nested.
        relations: Whether to learn the relations too.
        weight: What the task's share of the batches is multiplied by.
        options: How to read the corpus.
    """

    corpus: CorpusSource
    head: str | None = None
    relations: bool = False
    weight: float | None = None
    options: ReadOptions | None = None


class TaskEntry(NamedTuple):
    """One task. As a string, it is its own `--tasks` entry."""

    name: str
    path: Path | None = None
    heads: Heads = Heads()
    fold: Fold | None = None
    options: ReadOptions = ReadOptions()
    weight: float | None = None
    # A named corpus, if it is not the one with the task's name.
    alias: str | None = None
    # Those given in Python, by split.
    documents: Mapping[Split | None, list[Document]] | None = None

    @property
    def named(self) -> str | None:
        """The named corpus that the task reads, if any."""
        is_own = self.path or self.documents or self.options.train or self.name not in TASK_NAMES
        return self.alias or (None if is_own else self.name)

    @property
    def split_paths(self) -> dict[Split, Path]:
        return {split: _path(path) for split in SPLITS if (path := getattr(self.options, split))}

    @property
    def has_files(self) -> bool:
        return bool(self.path or self.split_paths)

    def with_defaults(self, options: ReadOptions) -> Self:
        """`options` hold where the task states none of its own."""
        return self._replace(options=replace(options, **_stated(self.options)))

    def resolved(self) -> Self:
        """With paths that hold in any working folder."""
        paths: dict[str, Any] = {split: str(path.resolve()) for split, path in self.split_paths.items()}
        return self._replace(path=self.path and self.path.resolve(), options=replace(self.options, **paths))

    def __str__(self) -> str:
        words = [str(self.heads)] * (self.heads != Heads()) + (["{}/{}".format(*self.fold)] if self.fold else [])
        values = _stated(self.options) | ({} if self.weight is None else {"weight": self.weight})
        source = IN_MEMORY if self.documents else str(self.path) if self.path else self.alias
        return str(EntryText(self.name, words, values, source))


Tasks = str | Mapping[str, Task | CorpusSource] | Iterable[str | TaskEntry]


def _stated(options: ReadOptions) -> dict[str, Any]:
    """Those that are not defaults."""
    return {name: value for name in OPTION_NAMES if (value := getattr(options, name)) != getattr(ReadOptions, name)}


def _path(path: str | os.PathLike[str]) -> Path:
    if not os.fspath(path) or "\0" in os.fspath(path):
        raise NerMtlError(f"{path!r:.100} is no path")
    # Unlike Path.expanduser, this leaves an unknown ~user as it is.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def _fold(name: str, number: int, count: int) -> Fold:
    if count not in FOLDS or not 1 <= number <= count:
        raise NerMtlError(f"{name} has no fold {number}/{count}: count from 1, with {FOLDS[0]} to {FOLDS[-1]} folds")
    return Fold(number, count)


def _weight(name: str, given: Any) -> float:
    try:
        if 0 < (weight := float(given)) < math.inf:
            return weight
    except TypeError, ValueError:
        pass
    raise NerMtlError(f"the weight of {name} must be a number above 0, not {given!r:.60}")


def with_source(entry: TaskEntry, source: CorpusSource) -> TaskEntry:
    """A string is a path or, if there is nothing at that path, a named corpus."""
    if isinstance(source, str) and source in TASK_NAMES and not Path(source).exists():
        return entry._replace(alias=None if source == entry.named else source)
    if isinstance(source, str | os.PathLike):
        return entry._replace(path=_path(source))
    documents: dict[Split | None, list[Document]] = {}
    paths: dict[str, Any] = {}
    for key, part in ((source or {None: []}) if isinstance(source, Mapping) else {None: source}).items():
        if key not in _SPLIT_NAMES:
            raise NerMtlError(
                f"{entry.name}: unknown split {key!r:.60}; the splits are train, dev and test. "
                "For a head or options, use ner_mtl.Task"
            )
        split = _SPLIT_NAMES[key]
        if split in documents or split in paths or split in entry.split_paths:
            raise NerMtlError(f"{entry.name}: the {split} set is given twice")
        if split and isinstance(part, str | os.PathLike):
            paths[split] = str(_path(part))
        else:
            documents[split] = checked_documents(part, f"{entry.name} {split or ''}".strip())
    return entry._replace(options=replace(entry.options, **paths), documents=documents or None)


def read_options(keywords: Mapping[str, Any]) -> ReadOptions:
    if unknown := keywords.keys() - OPTION_NAMES:
        raise NerMtlError(f"unknown option {min(unknown)!r:.60}; the options are {', '.join(OPTION_NAMES)}")
    return ReadOptions(**keywords)


def _parsed(written: EntryText) -> TaskEntry:
    name, words, path = written.name, written.words, written.path
    options = dict(written.values)
    weight = _weight(name, options.pop("weight")) if "weight" in options else None
    heads = [word for word in words if word != "relations" and _NAME.fullmatch(word)]
    folds = [_fold(name, int(fold[1]), int(fold[2])) for fold in map(_FOLD.fullmatch, words) if fold]
    if len(heads[:1]) + len(folds[:1]) + ("relations" in words) != len(words):
        raise NerMtlError(
            f"cannot read {str(written)!r:.100}. A task's name may be followed by one head, by +relations, "
            "by a fold such as :2/5 and by options: NAME=PATH, or NAME:nested+relations:field=body=PATH"
        )
    chosen = Heads(heads[0] if heads else Heads().entities, "relations" in words)
    entry = TaskEntry(name, None, chosen, folds[0] if folds else None, ReadOptions(**options), weight)
    if path == "":
        raise NerMtlError(f"the task {name} has no path after its =")
    return with_source(entry, path) if path else entry


def _parse(text: str) -> list[TaskEntry]:
    return list(map(_parsed, parse_entries(text)))


def _from_python(key: str, given: Task | CorpusSource) -> TaskEntry:
    """A key may have the settings of `--tasks` after the name."""
    if len(entries := _parse(key) if isinstance(key, str) else []) != 1 or entries[0].path:
        raise NerMtlError(f"{key!r:.100} cannot name a task")
    entry, task = entries[0], given if isinstance(given, Task) else Task(given)
    if not isinstance(task.options, ReadOptions | None):
        raise NerMtlError(f"{key}: options must be ner_mtl.ReadOptions, not {type(task.options).__name__}")
    entry = entry._replace(
        heads=Heads(task.head or entry.heads.entities, task.relations or entry.heads.relations),
        options=replace(entry.options, **_stated(task.options or ReadOptions())),
        weight=entry.weight if task.weight is None else _weight(key, task.weight),
    )
    return with_source(entry, task.corpus)


def _refuse_reading(options: ReadOptions, name: str) -> None:
    if idle := _stated(options).keys() - _AFTER_READING:
        raise NerMtlError(f"{name}: the option {min(idle)} is for a corpus that is given by its path")


def _completed(entry: TaskEntry, options: ReadOptions) -> TaskEntry:
    has_source = entry.path or entry.alias or entry.documents or entry.options.train or options.train
    if not has_source and entry.name.lower() in TASK_NAMES:
        entry = entry._replace(name=entry.name.lower())
    if not (entry.has_files or options.train or options.dev or options.test):
        _refuse_reading(entry.options, entry.name)
        options = ReadOptions(labels=options.labels, group=options.group)
    entry = entry.with_defaults(options)
    if not (has_source or entry.named or entry.split_paths):
        raise NerMtlError(f"unknown task {entry.name!r:.100}: no corpus has that name. {_CHOICES}")
    if not _NAME.fullmatch(entry.name):
        raise NerMtlError(
            f"{entry.name!r:.100} cannot name a task: use up to 64 letters, digits, - and _, not - or _ first"
        )
    check_label_map(entry.options.labels or {})
    return entry


def task_entries(tasks: Tasks, options: ReadOptions | None = None) -> list[TaskEntry]:
    """No file is read. `options` hold for every task that does not state its own."""
    if isinstance(tasks, Mapping):
        given = [_from_python(key, task) for key, task in tasks.items()]
    else:
        given = []
        for item in tasks if isinstance(tasks, Iterable) and not isinstance(tasks, str | TaskEntry) else [tasks]:
            if not isinstance(item, str | TaskEntry):
                raise NerMtlError(f"give each task a name, as in {{'mine': corpus}}; found {item!r:.60}")
            given += _parse(item) if isinstance(item, str) else [item]
    entries: dict[str, TaskEntry] = {}
    for entry in (_completed(entry, options or ReadOptions()) for entry in given):
        if entries.setdefault(entry.name.lower(), entry) is not entry:
            raise NerMtlError(f"the task {entry.name} is listed twice")
    if not entries:
        raise NerMtlError(f"no task is given. {_CHOICES}")
    if options and not any(entry.has_files for entry in entries.values()):
        _refuse_reading(options, ", ".join(entries))
    if len(entries) > 1 and not _stated(options or ReadOptions()).keys().isdisjoint(SPLITS):
        raise NerMtlError("--train, --dev and --test are for one task; for several, write NAME:train=PATH:test=PATH")
    return list(entries.values())


def single_task(corpus: Task | CorpusSource | Corpus) -> list[TaskEntry]:
    """A corpus that comes with no task's name."""
    if isinstance(corpus, Corpus):
        splits: dict[Split | None, list[Document]] = {split: list(corpus.split(split)) for split in SPLITS}
        return [TaskEntry(corpus.name, heads=corpus.heads, documents=splits)]
    entry = _from_python(UNNAMED, corpus)
    return [entry._replace(name=entry.alias, alias=None) if entry.alias else entry]


def as_tasks(given: Tasks | CorpusSource) -> Tasks:
    """Tasks as they are, and one corpus as its task."""
    if isinstance(given, str):
        return single_task(given) if given not in TASK_NAMES and os.path.exists(given) else given  # noqa: PTH110
    if isinstance(given, Mapping):
        return single_task(cast(CorpusSource, given)) if given.keys() <= _SPLIT_NAMES.keys() else given
    items: Any = list(given) if isinstance(given, Iterable) else given
    return items if isinstance(items, list) and items and isinstance(items[0], str | TaskEntry) else single_task(items)


def format_tasks(entries: Iterable[TaskEntry]) -> str:
    """The `--tasks` string."""
    return ",".join(map(str, entries))
