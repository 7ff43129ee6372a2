"""`ner-mtl strategies`"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ner_mtl.cli.flags import pass_other_flags
from ner_mtl.errors import InputError, NerMtlError


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--plan", type=Path, required=True, metavar="FILE", help="YAML with `pretraining`, `training`, `task`, `seeds`")
    add("--task", help="the corpus to score on, with its heads, such as mine:mlp+relations=PATH")
    add("--output", type=Path, default=Path("runs/strategies"), metavar="DIR", help="run again with it to resume")
    pass_other_flags(parser, "every pretraining run, such as --general FILE and --texts FILE")


def run(arguments: Namespace) -> None:
    from ner_mtl.pretrain.options import parse_options
    from ner_mtl.study.plans import as_flags, read_plan

    plan = read_plan(arguments.plan, {"pretraining": dict, "training": dict, "task": str, "seeds": list})
    pretraining = parse_options([f"--config={json.dumps(plan.get('pretraining', {}))}", *arguments.training_flags])
    task, seeds = arguments.task or plan.get("task"), plan.get("seeds", [1, 2, 3])
    if not (task and pretraining.general and pretraining.texts):
        raise NerMtlError("give --general FILE, --texts FILE and --task, here or in the plan")
    if pretraining.strategy or pretraining.vocabulary or pretraining.nodes > 1:
        raise NerMtlError("each model has its own strategy and vocabulary, and trains on one machine")
    if not seeds or not all(isinstance(seed, int) and 0 <= seed < 2**32 for seed in seeds):
        raise InputError(arguments.plan, f"seeds must be a list of whole numbers from 0 to 2^32 - 1, not {seeds!r}")

    from ner_mtl.pretrain.ten_models import TenModels
    from ner_mtl.pretrain.ten_models_report import write_report

    training = as_flags(plan.get("training", {}), arguments.plan.parent)
    results = TenModels(pretraining, training, task, arguments.output).run(seeds)
    print(write_report(results, arguments.output), end="")
