"""`ner-mtl silver`. Its options have a parser of their own, which also reads YAML."""

from argparse import ArgumentParser, Namespace

import jsonargparse

from ner_mtl._internal.options import options_parser, parse_flags
from ner_mtl.cli.flags import use_own_parser
from ner_mtl.recipes.silver.options import STAGES, SilverOptions


def _parser() -> jsonargparse.ArgumentParser:
    description = "Label raw text from a vocabulary, as a corpus for --tasks."
    parser = options_parser("silver", "[--config FILE] [--stage STAGE] [options]", description, SilverOptions)
    parser.add_argument("--stage", choices=STAGES, help="Run only this stage, and any unfinished one that it needs.")
    parser.add_argument("--force", action="store_true", help="Run the stage, or all, even if up to date.")
    return parser


def add_arguments(parser: ArgumentParser) -> None:
    use_own_parser(parser, _parser)


def run(arguments: Namespace) -> None:
    options = parse_flags(_parser(), arguments.training_flags)
    stage, force = options.pop("stage", None), options.pop("force", False)

    from ner_mtl.recipes.silver.api import silver

    result = silver(options=options, stage=stage, force=force)
    if not stage:
        print(result)
