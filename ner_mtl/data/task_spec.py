"""The syntax of `--tasks`: a list such as `factru,nerel:nested+relations,mine:mlp:2/5=path/to/corpus`."""

import os
import re
from pathlib import Path
from typing import NamedTuple, get_args

from ner_mtl.data.catalog.named import CORPORA, SAMPLES
from ner_mtl.data.splitting.splits import FOLDS, Fold
from ner_mtl.errors import NerMtlError
from ner_mtl.tags import EntityHead, Heads

TASK_NAMES = (*CORPORA, *SAMPLES)
_NAME = re.compile(r"[^\W_][\w-]{0,63}")
_FOLD = re.compile(r"(\d{1,4})/(\d{1,4})")
_CHOICES = f"The named tasks are {', '.join(TASK_NAMES)}; give your own corpus as NAME=PATH."


class TaskEntry(NamedTuple):
    name: str
    path: Path | None = None  # None for a named corpus
    heads: Heads = Heads()
    fold: Fold | None = None

    def __str__(self) -> str:
        heads = "" if self.heads == Heads() else f":{self.heads}"
        fold = "" if self.fold is None else ":{}/{}".format(*self.fold)
        return self.name + heads + fold + (f"={self.path}" if self.path else "")


def _fold(name: str, number: int, count: int) -> Fold:
    if count not in FOLDS or not 1 <= number <= count:
        raise NerMtlError(f"{name} has no fold {number}/{count}: count from 1, with {FOLDS[0]} to {FOLDS[-1]} folds")
    return Fold(number, count)


def _entry(item: str) -> TaskEntry:
    # Heads stand before the =, so a path may hold any sign but a comma.
    front, has_path, path = map(str.strip, item.partition("="))
    name, *settings = map(str.strip, re.split("[:+]", front))
    if not has_path and name.lower() not in TASK_NAMES:
        raise NerMtlError(f"unknown task {front!r:.100}. {_CHOICES}")
    if not _NAME.fullmatch(name):
        raise NerMtlError(f"{name!r:.100} cannot name a task: use up to 64 letters, digits, - and _, not - or _ first")
    if has_path and (not path or "\0" in path):
        raise NerMtlError(f"the task {name} has no path after its =")
    words = [setting.lower() for setting in settings]
    heads = [head for head in get_args(EntityHead) if head in words]
    folds = [_fold(name, int(match[1]), int(match[2])) for match in map(_FOLD.fullmatch, words) if match]
    if len(heads[:1]) + len(folds[:1]) + ("relations" in words) != len(words):
        raise NerMtlError(
            f"cannot read {front!r:.100}. A task's name may be followed by one of :crf, :mlp and :nested, by "
            f"+relations, and by a fold such as :2/5; for example, {name}:nested+relations"
        )
    # Unlike Path.expanduser, this leaves an unknown ~user as it is.
    place = Path(os.path.expanduser(path)) if path else None  # noqa: PTH111
    chosen = Heads(heads[0] if heads else "crf", "relations" in words)
    return TaskEntry(name if path else name.lower(), place, chosen, folds[0] if folds else None)


def task_entries(spec: str) -> list[TaskEntry]:
    """Nothing is read."""
    entries: dict[str, TaskEntry] = {}
    for entry in map(_entry, filter(str.strip, spec.split(","))):
        if entries.setdefault(entry.name.lower(), entry) is not entry:
            raise NerMtlError(f"the task {entry.name} is listed twice")
    if not entries:
        raise NerMtlError(f"no task is given. {_CHOICES}")
    return list(entries.values())
