"""`ner-mtl`. A command is a module here with `add_arguments(parser)` and `run(arguments)`, imported only when used."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from ner_mtl._internal.logs import printable
from ner_mtl.cli.configs import with_packaged_configs
from ner_mtl.cli.failures import command_line

COMMANDS = {
    "tag": "find entities in texts",
    "serve": "tag over HTTP, with a page to try it on",
    "evaluate": "score a model on a corpus and list its errors",
    "inspect": "show what is in corpora, and what they share",
    "convert": "write a corpus in another format",
    "select": "choose the texts most worth labelling next, and pre-annotate them",
    "audit": "list a corpus's likely label errors",
    "vectors": "train word2vec on raw text",
    "silver": "label raw text from a vocabulary, as a corpus to train on",
    "translate": "translate a corpus, to pretrain on it",
    "pretrain": "train a masked language model on raw text, new or adapted",
    "strategies": "compare ten ways to pretrain on general and translated text",
    "distill": "train a fast student from a teacher and unlabelled text",
    "benchmark": "compare encoders and settings over task sets and seeds",
    "sweep": "search for the best training options",
}


def main(argv: Sequence[str] | None = None) -> None:
    argv = with_packaged_configs(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="ner-mtl",
        description="Multi-task named-entity recognition for Russian.",
        epilog="To train a model: python -m ner_mtl.train --help",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    with command_line():
        for name, summary in COMMANDS.items():
            command = commands.add_parser(name, help=summary, description=summary)
            if name in argv[:1]:
                module = import_module(f"ner_mtl.cli.{name}")
                module.add_arguments(command)
                command.set_defaults(run=module.run)
        arguments, others = parser.parse_known_args(argv)
        if "training_flags" in arguments:
            arguments.training_flags = others
        elif others:
            parser.error(f"unrecognized arguments: {printable(' '.join(others))}")
        arguments.run(arguments)
