"""`ner-mtl sweep`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ner_mtl.cli.parallel import add_parallel_arguments, positive
from ner_mtl.cli.recipe_flags import TrainingFlags
from ner_mtl.recipes.sweep.api import sweep


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--plan", required=True, type=Path, metavar="FILE", help="YAML with fixed options, `train`, and a `space`")
    add("--output", type=Path, metavar="DIR", help="run again with it to resume (default: runs/ and the plan's name)")
    add("--trials", type=positive, metavar="N", help="the study's total, in place of the plan's")
    add("--storage", metavar="URL", help="a database that workers on several machines share (default: SQLite in DIR)")
    add("--study", metavar="NAME", help="the study's name in that database (default: the plan's name)")
    add_parallel_arguments(parser)


def run(arguments: Namespace) -> None:
    report = sweep(
        arguments.plan,
        trials=arguments.trials,
        options=TrainingFlags(arguments.training_flags),
        output=arguments.output,
        workers=arguments.workers,
        threads=arguments.threads,
        storage=arguments.storage,
        study=arguments.study,
    )
    print(report)
