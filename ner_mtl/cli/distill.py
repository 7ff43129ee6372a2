"""`ner-mtl distill`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ner_mtl._internal.logs import printable
from ner_mtl.cli.flags import pass_other_flags
from ner_mtl.cli.parallel import positive
from ner_mtl.cli.recipe_flags import TrainingFlags, add_reading_flags, reading_options
from ner_mtl.recipes.distill.api import distill


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--plan", type=Path, metavar="FILE", help="YAML with teachers, texts and the student's options")
    add("--teacher", action="append", type=Path, metavar="DIR", help="a model; repeat it for an ensemble")
    add("--texts", action="extend", nargs="+", type=Path, metavar="FILE", help="text, JSON Lines or CSV; folders")
    add_reading_flags(parser)
    add("--tokens", type=positive, metavar="N", help="take a sample of this size from each of the texts")
    add("--exclude-tasks", metavar="TASKS", help="further tasks whose dev and test text is kept out")
    add("--threads", type=positive, metavar="N", help="CPU threads (default: torch's choice)")
    add("--output", type=Path, default=Path("runs/distill"), metavar="DIR", help="run again with it to resume")
    pass_other_flags(parser, "the student's training, such as --tasks or --trainer.max_epochs=5")


def run(arguments: Namespace) -> None:
    result = distill(
        arguments.plan,
        teachers=arguments.teacher,
        texts=arguments.texts,
        exclude_tasks=arguments.exclude_tasks or None,
        options=TrainingFlags(arguments.training_flags),
        output=arguments.output,
        tokens=arguments.tokens,
        threads=arguments.threads,
        **reading_options(arguments),
    )
    print(f"{result}\nThe model is in {printable(result.folder / 'model')}")
