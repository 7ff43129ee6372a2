"""`ner-mtl sweep`"""

import logging
import multiprocessing
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ner_mtl._internal.logs import log_level
from ner_mtl.cli.failures import command_line
from ner_mtl.cli.parallel import add_parallel_arguments, positive, threads_each

if TYPE_CHECKING:
    from ner_mtl._internal.yaml_files import YamlFile
    from ner_mtl.recipes.sweep.run import Sweep


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--plan", required=True, type=Path, metavar="FILE", help="YAML with fixed options, `train`, and a `space`")
    add("--output", type=Path, metavar="DIR", help="run again with it to resume (default: runs/ and the plan's name)")
    add("--trials", type=positive, metavar="N", help="the study's total, in place of the plan's")
    add("--storage", metavar="URL", help="a database that workers on several machines share (default: SQLite in DIR)")
    add("--study", metavar="NAME", help="the study's name in that database (default: the plan's name)")
    add_parallel_arguments(parser)


def _read_plan(path: Path) -> "YamlFile":
    from ner_mtl.recipes.plans import read_plan

    plan = read_plan(path, {"train": dict, "space": dict, "sampler": str, "trials": int, "prune": bool})
    if (sampler := plan.values.get("sampler", "tpe")) not in ("tpe", "grid"):
        raise plan.error("sampler must be tpe or grid", "sampler")
    if plan.values.get("trials", 1) < 1:
        raise plan.error("trials must be at least 1", "trials")
    if not plan.values.get("space"):
        raise plan.error("`space` must name at least one training option to vary", "space")
    for key, values in plan.values["space"].items():
        if sampler == "grid" and not isinstance(values, list):
            raise plan.error(f"{key}: a grid needs a list of values", "space", key)
    return plan


def _work(sweep: "Sweep", flags: list[str]) -> None:
    with log_level(logging.WARNING, "ner_mtl.training", "ner_mtl.data"):  # a line for each trial is enough
        sweep.work(flags)


def _work_in_child(sweep: "Sweep", flags: list[str]) -> None:
    from ner_mtl.recipes.sweep.storage import plain_errors

    with command_line(), plain_errors(sweep.storage):
        _work(sweep, [*flags, "--trainer.enable_progress_bar=false"])  # the terminal has room for one worker's


def _work_together(sweep: "Sweep", workers: int, flags: list[str]) -> None:
    spawn = multiprocessing.get_context("spawn")
    others = [spawn.Process(target=_work_in_child, args=(sweep, flags), daemon=True) for _ in range(workers - 1)]
    for worker in others:
        worker.start()
    _work(sweep, flags)
    for worker in others:
        worker.join()


def run(arguments: Namespace) -> None:
    plan = _read_plan(arguments.plan)

    from ner_mtl.recipes.sweep.report import write_report
    from ner_mtl.recipes.sweep.run import Sweep
    from ner_mtl.recipes.sweep.storage import SQLITE, plain_errors

    output = arguments.output or Path("runs", arguments.plan.stem)
    storage = arguments.storage or f"{SQLITE}{output.resolve() / 'study.db'}"
    sweep = Sweep.of(plan, arguments.training_flags, arguments.trials, storage, arguments.study or arguments.plan.stem)
    output.mkdir(parents=True, exist_ok=True)
    with plain_errors(storage):
        sweep.prepare()
        try:
            _work_together(sweep, arguments.workers, [f"--threads={threads_each(arguments)}"])
        except BaseException:
            with suppress(Exception):  # the first cause is the one to show
                print(write_report(sweep, output))
            raise
        print(write_report(sweep, output))
