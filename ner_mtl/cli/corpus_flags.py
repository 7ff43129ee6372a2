"""The flags that say how to read a corpus."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from ner_mtl.data.label_map import parse_label_map
from ner_mtl.data.options import ReadOptions

if TYPE_CHECKING:
    from ner_mtl.data.task_spec import Tasks

_FLAGS = {
    "format": ("NAME", "the files' format, such as jsonl, conll or brat"),
    "encoding": ("NAME", "the encoding of text files, such as cp1251"),
    "field": ("KEY", "the key or column that holds a record's text"),
    "spans": ("KEY", "the key that holds a record's spans"),
    "label": ("KEY", "the key that holds a span's label"),
    "start": ("KEY", "the key that holds a span's start"),
    "end": ("KEY", "the key that holds a span's end"),
    "offsets": ("UNIT", "how offsets are counted, such as characters, utf-16, bytes, inclusive or tokens"),
    "tokens": ("COLUMN", "the column of tokens, by name or by number from 1"),
    "tags": ("COLUMN", "the column of tags"),
    "sentence": ("COLUMN", "the column that tells sentences apart"),
    "document": ("COLUMN", "the column that tells documents apart"),
    "labels": ("MAP", "rename, merge or drop labels: PERSON=PER,GPE=LOC,MISC="),
    "group": ("KEY", "records with the same value in this key or column stay in one split"),
    "train": ("PATH", "the training set"),
    "dev": ("PATH", "the dev set"),
    "test": ("PATH", "the test set"),
}


def add_corpus_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading a corpus", "What is not given is worked out from the files.")
    for field in fields(ReadOptions):
        metavar, summary = _FLAGS[field.name]
        group.add_argument(f"--{field.name}", metavar=metavar, help=summary)


def corpus_options(arguments: Namespace) -> dict[str, Any]:
    """The flags that were given, as keywords for `ReadOptions` and for the functions that take its fields."""
    given = {name: value for name in _FLAGS if (value := getattr(arguments, name)) is not None}
    return given | ({"labels": parse_label_map(given["labels"])} if "labels" in given else {})


def add_task_flags(parser: ArgumentParser, summary: str) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument("corpus", nargs="?", help="a file, folder or archive, or a named corpus")
    either.add_argument("--tasks", help=summary)


def given_tasks(arguments: Namespace) -> "Tasks | None":
    from ner_mtl.data.task_spec import UNNAMED, TaskEntry, single_task

    if arguments.corpus is not None:
        return single_task(arguments.corpus)
    if arguments.tasks is None and (arguments.train or arguments.dev or arguments.test):
        return [TaskEntry(UNNAMED)]
    return arguments.tasks
