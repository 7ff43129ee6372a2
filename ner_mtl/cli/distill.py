"""`ner-mtl distill`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ner_mtl.cli.flags import pass_other_flags
from ner_mtl.cli.parallel import positive
from ner_mtl.data.raw_text import TEXT_FIELDS


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--plan", type=Path, metavar="FILE", help="YAML with teachers, texts and the student's options")
    add("--teacher", action="append", default=[], type=Path, metavar="DIR", help="a model; repeat it for an ensemble")
    add("--texts", action="extend", nargs="+", default=[], metavar="FILE", help="text, JSON Lines or CSV; folders")
    add("--field", help=f"the field or column with the text (default: {', '.join(TEXT_FIELDS)})")
    add("--tokens", type=positive, metavar="N", help="take a sample of this size from each of the texts")
    add("--exclude-tasks", metavar="TASKS", help="further tasks whose dev and test text is kept out")
    add("--threads", type=positive, metavar="N", help="CPU threads (default: torch's choice)")
    add("--output", type=Path, default=Path("runs/distill"), metavar="DIR", help="run again with it to resume")
    pass_other_flags(parser, "the student's training, such as --tasks or --trainer.max_epochs=5")


def run(arguments: Namespace) -> None:
    from ner_mtl.recipes.distill.plan import Plan, load_plan
    from ner_mtl.recipes.distill.sources import TextSource

    plan = load_plan(arguments.plan) if arguments.plan else Plan()
    plan.teachers = arguments.teacher or plan.teachers
    plan.texts = list(map(TextSource, arguments.texts)) or plan.texts
    for source in plan.texts:
        source.field, source.tokens = arguments.field or source.field, arguments.tokens or source.tokens
    plan.exclude_tasks = arguments.exclude_tasks or plan.exclude_tasks
    plan.student_flags += arguments.training_flags
    plan.check()

    import torch

    from ner_mtl.recipes.distill.pipeline import distill
    from ner_mtl.training.summary import format_metrics

    if arguments.threads:
        torch.set_num_threads(arguments.threads)
    if metrics := distill(plan, arguments.output):
        print(f"{format_metrics(metrics)}\nThe model is in {arguments.output / 'model'}")
