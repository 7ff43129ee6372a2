"""`ner-mtl strategies`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ner_mtl.cli.flags import pass_other_flags
from ner_mtl.errors import NerMtlError


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--plan", type=Path, required=True, metavar="FILE", help="YAML with `pretraining`, `training`, `task`, `seeds`")
    add("--task", help="the corpus to score on, with its heads, such as mine:mlp+relations=PATH")
    add("--output", type=Path, default=Path("runs/strategies"), metavar="DIR", help="run again with it to resume")
    pass_other_flags(parser, "every pretraining run, such as --general FILE and --texts FILE")


def run(arguments: Namespace) -> None:
    from ner_mtl._internal.old_options import check_shapes, config_flag
    from ner_mtl.recipes.plans import SEEDS, as_flags, blaming_training, check_seeds, check_tasks, read_plan
    from ner_mtl.recipes.pretrain.options import make_parser, parse_options

    plan = read_plan(arguments.plan, {"pretraining": dict, "training": dict, "task": str, "seeds": list})
    check_seeds(plan)
    if plan.values.get("task"):
        check_tasks(plan, plan.values["task"], "task")
    check_shapes(make_parser(), plan, "pretraining")
    with plan.blaming(lambda options: parse_options(config_flag(options)), "pretraining"):
        pretraining = parse_options([*config_flag(plan.values.get("pretraining", {})), *arguments.training_flags])
    task = arguments.task or plan.values.get("task")
    if not (task and pretraining.general and pretraining.texts):
        raise NerMtlError("give --general FILE, --texts FILE and --task, here or in the plan")
    if pretraining.strategy or pretraining.vocabulary or pretraining.nodes > 1:
        raise NerMtlError("each model has its own strategy and vocabulary, and trains on one machine")
    pretraining.check_files()

    from ner_mtl.recipes.pretrain.ten_models import TenModels
    from ner_mtl.recipes.pretrain.ten_models_report import write_report

    training = as_flags(plan.values.get("training", {}), arguments.plan.parent)
    with blaming_training(plan, "training"):
        models = TenModels(pretraining, training, task, arguments.output)
    print(write_report(models.run(plan.values.get("seeds", SEEDS)), arguments.output), end="")
