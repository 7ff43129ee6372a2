"""`ner-mtl pretrain`. Its options have a parser of their own, which also reads YAML."""

from argparse import ArgumentParser, Namespace

import jsonargparse

from ner_mtl._internal.options import Config, options_parser, parse_flags
from ner_mtl.cli.flags import use_own_parser
from ner_mtl.cli.recipe_flags import add_reading_flags, reading_options
from ner_mtl.recipes.pretrain.api import pretrain
from ner_mtl.recipes.pretrain.options import PretrainOptions


def _parser() -> jsonargparse.ArgumentParser:
    description = "Train a masked language model on raw text, as an encoder for --encoder."
    parser = options_parser("pretrain", "--model NAME --texts FILE... --output DIR", description, PretrainOptions)
    parser.add_argument("--resume", action="store_true", help="go on with the run in --output")
    return parser


def pretraining_options(arguments: Namespace) -> Config:
    options = parse_flags(_parser(), arguments.training_flags)
    options.update(reading_options(arguments))
    return options


def add_arguments(parser: ArgumentParser) -> None:
    add_reading_flags(parser)
    use_own_parser(parser, _parser)


def run(arguments: Namespace) -> None:
    options = pretraining_options(arguments)
    resume = options.pop("resume", False)
    if (result := pretrain(options, resume=resume)).metrics:
        print(result)
