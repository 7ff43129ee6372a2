"""`ner-mtl convert`."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ner_mtl.cli.corpus_flags import add_corpus_flags, corpus_options
from ner_mtl.data.corpus_files import output_format, read_splits, write_corpus
from ner_mtl.data.formats.registry import FORMATS
from ner_mtl.data.task_spec import TASK_NAMES

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    sources = f"a file, folder or archive in any known format, or {', '.join(TASK_NAMES)}"
    parser.add_argument("source", nargs="?", help=sources)
    parser.add_argument("output", type=Path, help="a new file; a folder for brat and datasets, or if there are splits")
    writable = [name for name, format in FORMATS.items() if format.write or format.save]
    parser.add_argument("--to", choices=writable, help="the format to write (default: from the output's suffix)")
    add_corpus_flags(parser)


def run(arguments: Namespace) -> None:
    output: Path = arguments.output
    output_format(output, arguments.to)  # refused before a long reading
    splits = read_splits(arguments.source, **corpus_options(arguments))
    write_corpus(splits, output, arguments.to)
    sizes = ", ".join(f"{len(documents)} {split or 'in all'}" for split, documents in splits.items())
    log.info("wrote %s%s; documents: %s", output, "/" if output.is_dir() else "", sizes)
