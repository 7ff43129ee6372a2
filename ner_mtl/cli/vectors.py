"""`ner-mtl vectors`."""

import logging
import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path

from ner_mtl.cli.flags import add_text_flags, text_options
from ner_mtl.data.raw_text import RecordReader
from ner_mtl.data.splitting.dedup import RepeatIndex
from ner_mtl.data.splitting.leaks import held_out_texts
from ner_mtl.data.tasks import load_tasks
from ner_mtl.errors import InputError

log = logging.getLogger(__name__)


def _count(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 10_000:
        raise ArgumentTypeError("expected a whole number from 1 to 10000")
    return int(text)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="text, JSON Lines or CSV, compressed or not; a folder; - for stdin")
    add("--output", required=True, type=Path, help="a new file in word2vec's text format, or binary if named .bin")
    add_text_flags(parser)
    add("--exclude-tasks", metavar="TASKS", help="leave out texts that repeat these tasks' dev or test text")
    add("--size", type=_count, default=100, help="dimensions (default: %(default)s)")
    add("--window", type=_count, default=5, help="context words on each side (default: %(default)s)")
    add("--min-count", type=_count, default=5, help="rarer words get no vector (default: %(default)s)")
    add("--epochs", type=_count, default=5, help="passes over the text (default: %(default)s)")
    add("--skip-gram", action="store_true", help="skip-gram in place of CBOW; slower")
    add("--threads", type=_count, default=min(8, os.cpu_count() or 1), help="1 repeats exactly (default: %(default)s)")
    add("--seed", type=int, default=0, help="(default: %(default)s)")


def _texts(reader: RecordReader, held_out: RepeatIndex | None) -> Iterator[str]:
    excluded = 0
    for record in reader.read_with_progress("tokenising"):
        if held_out and held_out.find(record.text) is not None:
            excluded += 1
        else:
            yield record.text
    if held_out:
        log.info("left out texts that repeat dev or test text: %d", excluded)


def run(arguments: Namespace) -> None:
    if arguments.output.exists():
        raise InputError(arguments.output, "already exists; remove it or choose another name")
    reader = RecordReader(arguments.files, text_options(arguments))

    from ner_mtl.recipes.word2vec import Word2VecSettings, train_word2vec

    held_out = None
    if arguments.exclude_tasks:
        held_out = RepeatIndex(held_out_texts(load_tasks(arguments.exclude_tasks)))
    settings = Word2VecSettings(*(getattr(arguments, field.name) for field in fields(Word2VecSettings)))
    train_word2vec(_texts(reader, held_out), arguments.output, settings)
