"""`ner-mtl audit`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import ner_mtl
from ner_mtl._internal.files import open_text_output
from ner_mtl._internal.logs import printable_json
from ner_mtl.cli.corpus_flags import add_corpus_flags, corpus_options
from ner_mtl.cli.flags import pass_other_flags
from ner_mtl.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", help="a file, folder or archive, or a named corpus")
    add("--show-errors", type=int, default=30, metavar="N", help="how many to print (default: 30)")
    add("--errors", type=Path, metavar="FILE", help="write them all, as JSON Lines")
    add("--folds", type=int, default=5, metavar="N", help="models to train (default: 5)")
    add("--output", metavar="DIR", help="keep the models here, to resume from")
    add_corpus_flags(parser)
    pass_other_flags(parser, "the models' training, such as --trainer.max_epochs=16")


def run(arguments: Namespace) -> None:
    from ner_mtl.training.config import training_flags

    if arguments.errors and arguments.errors.exists():
        raise InputError(arguments.errors, "already exists; remove it or choose another name")
    given = {
        "folds": arguments.folds,
        "output": arguments.output,
        "options": [training_flags(arguments.training_flags)],
    }
    found = ner_mtl.find_label_errors(arguments.corpus, **given, **corpus_options(arguments))
    if arguments.errors:
        with open_text_output(arguments.errors) as out:
            out.writelines(printable_json(one._asdict()) + "\n" for one in found)
    print(
        f"{len(found)} labels that the models disagree with, surest first:", *found[: arguments.show_errors], sep="\n"
    )
