"""`ner-mtl benchmark`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ner_mtl.cli.parallel import add_parallel_arguments
from ner_mtl.cli.recipe_flags import TrainingFlags
from ner_mtl.recipes.benchmark.api import FailedRuns, benchmark


def seed_list(text: str) -> list[int]:
    return [int(seed) for seed in text.split(",")]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--plan", type=Path, metavar="FILE", help="YAML with `rows` of training options, `tasks` and `seeds`")
    add("--encoders", metavar="LIST", help="rows to add, as in --encoder, with commas; `slovnet` is the peer")
    add("--tasks", action="append", metavar="LIST", help="a task set, as in training; repeat it for more")
    add("--seeds", type=seed_list, metavar="LIST", help="default: 1,2,3")
    add("--output", type=Path, default=Path("runs/benchmark"), metavar="DIR", help="run again with it to resume")
    add_parallel_arguments(parser)


def run(arguments: Namespace) -> None:
    try:
        report = benchmark(
            arguments.plan,
            encoders=arguments.encoders or (),
            tasks=arguments.tasks,
            seeds=arguments.seeds,
            options=TrainingFlags(arguments.training_flags),
            output=arguments.output,
            workers=arguments.workers,
            threads=arguments.threads,
        )
    except FailedRuns as error:
        print(error.report)
        raise
    print(report)
