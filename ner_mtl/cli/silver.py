"""`ner-mtl silver`. Its options have a parser of their own, which also reads YAML."""

import shlex
from argparse import ArgumentParser, Namespace

import jsonargparse

from ner_mtl._internal.old_options import options_parser, parse_flags
from ner_mtl.cli.flags import use_own_parser
from ner_mtl.recipes.silver.options import STAGES, SilverOptions


def _parser() -> jsonargparse.ArgumentParser:
    description = "Label raw text from a vocabulary, as a corpus for --tasks."
    parser = options_parser("silver", "[--config FILE] [--stage STAGE] [options]", description)
    parser.add_argument("--stage", choices=STAGES, help="Run only this stage, and any unfinished one that it needs.")
    parser.add_argument("--force", action="store_true", help="Run the stage, or all, even if up to date.")
    parser.add_class_arguments(SilverOptions)
    return parser


def add_arguments(parser: ArgumentParser) -> None:
    use_own_parser(parser, _parser)


def run(arguments: Namespace) -> None:
    values = parse_flags(_parser(), arguments.training_flags)
    stage, force = values.pop("stage"), values.pop("force")

    from ner_mtl.recipes.silver.pipeline import CORPUS, REVIEW, Pipeline

    pipeline = Pipeline(SilverOptions(**values))
    pipeline.run([stage] if stage else STAGES, force)
    if not stage:
        tasks = shlex.quote(f"factru,silver={pipeline.folder / CORPUS}")
        print(f"To check the labels, open {pipeline.folder / REVIEW}")
        if all(file.stat().st_size for file in (pipeline.folder / CORPUS).glob("*.jsonl")):
            print(f"To train on them: python -m ner_mtl.train --tasks {tasks} --target silver")
