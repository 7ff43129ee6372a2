"""`ner-mtl select`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import ner_mtl
from ner_mtl.cli.flags import add_model_flags, add_text_flags, load_tagger, text_options
from ner_mtl.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    add_model_flags(parser)
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="raw text, as for tag")
    add("-n", "--count", type=int, default=100, metavar="N", help="texts to choose (default: 100)")
    add("--labelled", action="append", default=[], metavar="CORPUS", help="pass over these texts; may repeat")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="a new file; .json is for Label Studio")
    add("--to", metavar="FORMAT", help="label-studio, doccano or another corpus format (default: by the suffix)")
    add_text_flags(parser)


def run(arguments: Namespace) -> None:
    if arguments.output.exists():
        raise InputError(arguments.output, "already exists; remove it or choose another name")
    labelled = [document for corpus in arguments.labelled for document in ner_mtl.read_corpus(corpus)]
    tagger, options = load_tagger(arguments), vars(text_options(arguments))
    chosen = ner_mtl.select_texts(arguments.files, tagger, arguments.count, labelled=labelled, **options)
    ner_mtl.write_corpus(chosen, arguments.output, arguments.to)
    print(f"wrote {len(chosen)} texts to {arguments.output}")
