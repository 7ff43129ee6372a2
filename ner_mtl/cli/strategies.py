"""`ner-mtl strategies`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ner_mtl.cli.flags import pass_other_flags
from ner_mtl.cli.pretrain import pretraining_options
from ner_mtl.cli.recipe_flags import add_reading_flags
from ner_mtl.recipes.pretrain.api import compare_strategies


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--plan", type=Path, required=True, metavar="FILE", help="YAML with `pretraining`, `training`, `task`, `seeds`")
    add("--task", help="the corpus to score on, with its heads, such as mine:mlp+relations=PATH")
    add("--output", type=Path, default=Path("runs/strategies"), metavar="DIR", help="run again with it to resume")
    add_reading_flags(parser)
    pass_other_flags(parser, "every pretraining run, such as --general FILE and --texts FILE")


def run(arguments: Namespace) -> None:
    pretraining = pretraining_options(arguments)
    print(compare_strategies(arguments.plan, task=arguments.task, pretraining=pretraining, output=arguments.output))
