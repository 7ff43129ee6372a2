"""`ner-mtl pretrain`. Its options have a parser of their own, which also reads YAML."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import jsonargparse

from ner_mtl.cli.flags import use_own_parser
from ner_mtl.recipes.pretrain.options import make_parser, parse_options

_RESUME = "--resume"
_CORPUS_NAMES = {"general": "general text", "texts": "domain text"}


def _parser_for_help() -> jsonargparse.ArgumentParser:
    parser = make_parser()
    parser.add_argument(_RESUME, action="store_true", help="go on with the run in --output")
    return parser


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(_RESUME, action="store_true")
    use_own_parser(parser, _parser_for_help)


def run(arguments: Namespace) -> None:
    options = parse_options(arguments.training_flags)
    if arguments.resume and options.output and (saved := Path(options.output, "config.yaml")).exists():
        options = parse_options(["--config", str(saved), *arguments.training_flags, f"--output={options.output}"])
    options = options.settled()
    options.check_files()  # before the slow imports

    from ner_mtl.recipes.pretrain.run import pretrain

    if metrics := pretrain(options, arguments.resume):
        for corpus, figures in metrics["perplexity"].items():
            before, after = (f"{figure:.2f}" if figure else "unknown" for figure in figures.values())
            print(f"Held-out perplexity on {_CORPUS_NAMES[corpus]}: {before} before, {after} after")
        print(
            f"To train on this encoder: python -m ner_mtl.train --encoder {Path(options.output, 'model')} --tasks ..."
        )
