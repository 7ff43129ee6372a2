"""`ner-mtl convert`."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ner_mtl.data.conversion import SUFFIXES, check_free, read_corpus, write_corpus
from ner_mtl.data.task_spec import TASK_NAMES
from ner_mtl.errors import NerMtlError

log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", help=f"a file, folder or archive in any known format, or {', '.join(TASK_NAMES)}")
    parser.add_argument("output", type=Path, help="a new file; a folder for brat and datasets, or if there are splits")
    parser.add_argument("--to", choices=SUFFIXES, help="the format to write (default: from the output's suffix)")


def run(arguments: Namespace) -> None:
    output: Path = arguments.output
    by_suffix = {suffix: form for form, suffix in SUFFIXES.items() if suffix}
    if not (form := arguments.to or by_suffix.get(output.suffix.lower())):
        raise NerMtlError(f"say which format to write: --to {' | '.join(SUFFIXES)}")
    check_free(output)
    splits = read_corpus(arguments.source)
    write_corpus(splits, form, output)
    sizes = ", ".join(f"{len(documents)} {split or 'in all'}" for split, documents in splits.items())
    log.info("wrote %s%s; documents: %s", output, "/" if output.is_dir() else "", sizes)
