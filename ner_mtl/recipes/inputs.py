"""What the recipes take: a plan, and texts and corpora that may be in memory."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, is_dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from ner_mtl._internal.bounds import Seed
from ner_mtl._internal.options import Config, load_options, read_config
from ner_mtl._internal.stage_cache import shared_stage
from ner_mtl.data.corpus_files import write_corpus
from ner_mtl.data.task_spec import Tasks, task_entries
from ner_mtl.document import Document
from ner_mtl.errors import NerMtlError

StrPath = str | os.PathLike[str]
# A file or folder, or several items. Among those, a `Path` is a file or folder and a string is a text.
Texts = StrPath | Iterable[StrPath | Document]

_IN_MEMORY = ".inputs"
_FILE_NAME = re.compile(r"[^\n]{1,250}\.(txt|jsonl?|[ct]sv|parquet|zip|gz|bz2|xz)", re.IGNORECASE)


def check_seeds(seeds: list[int]) -> None:
    if not seeds:
        raise NerMtlError("seeds must be a list of at least one number")


Seeds = Annotated[list[Seed], check_seeds]
TaskSpec = Annotated[str, lambda tasks: tasks and task_entries(tasks)]


def as_config(plan: object) -> Config:
    """From a YAML file, a mapping, a dataclass or None."""
    if isinstance(plan, str | os.PathLike):
        return read_config(Path(plan))
    if isinstance(plan, Mapping | None):
        return Config(plan)
    if is_dataclass(plan) and not isinstance(plan, type):
        return Config(asdict(plan))
    raise NerMtlError(f"a plan is a path, a mapping or its dataclass, not {plan!r:.60}")


def given(**keywords: Any) -> dict[str, Any]:
    return {name: value for name, value in keywords.items() if value is not None}


def load_plan[Plan](kind: type[Plan], config: Config, **overrides: Any) -> Plan:
    """Overrides of None are passed over. The plan's mappings keep their file and lines, for later errors."""
    plan = load_options(kind, config, overrides := given(**overrides))
    for name, value in vars(plan).items():
        if isinstance(value, dict) and name not in overrides:
            setattr(plan, name, Config({name: value}, config.origins).at(name))
    return plan


def _write_texts(texts: list[str], folder: Path) -> None:
    folder.mkdir()
    with (folder / "texts.jsonl").open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.writelines(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts)


def text_files(texts: Texts, output: Path) -> list[str]:
    """Texts in memory are saved in `output`, as a run reads them more than once and may be resumed."""
    if isinstance(texts, str | os.PathLike):
        return [os.fspath(texts)]
    paths, in_memory = [], []
    for item in texts:
        if isinstance(item, os.PathLike):
            paths.append(os.fspath(item))
        elif isinstance(text := getattr(item, "text", item), str):
            in_memory.append(text)
        else:
            raise NerMtlError(f"texts are strings, documents or paths, not {item!r:.60}")
    if in_memory and all(_FILE_NAME.fullmatch(text) or os.path.exists(text) for text in in_memory):  # noqa: PTH110
        raise NerMtlError(f"a string in a list is a text; give a file as Path({in_memory[0]!r})")
    if in_memory:
        saved = shared_stage(output.resolve() / _IN_MEMORY, "texts", in_memory, partial(_write_texts, in_memory))
        paths.append(str(saved / "texts.jsonl"))
    return paths


def is_from_memory(path: str) -> bool:
    return Path(path).parent.parent.name == _IN_MEMORY


def _write_splits(splits: Mapping[Any, list[Document]], folder: Path) -> None:
    folder.mkdir()
    for split, documents in splits.items():
        write_corpus(documents, folder / f"{split or 'corpus'}.jsonl")


def task_spec(tasks: Tasks, output: Path) -> str:
    """The `--tasks` string, which other processes and later runs can follow. Documents are saved in `output`."""
    entries = []
    for entry in task_entries(tasks):
        if splits := entry.documents:
            saved = shared_stage(output.resolve() / _IN_MEMORY, "corpus", splits, partial(_write_splits, splits))
            entry = entry._replace(path=saved, documents=None)
        entries.append(str(entry))
    return ",".join(entries)
