"""`ner-mtl sweep`"""

import logging
import multiprocessing
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ner_mtl.cli.failures import command_line
from ner_mtl.cli.parallel import add_parallel_arguments, positive, threads_each
from ner_mtl.errors import NerMtlError

if TYPE_CHECKING:
    from ner_mtl.study.sweep import Sweep


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--plan", required=True, type=Path, metavar="FILE", help="YAML with fixed options, `train`, and a `space`")
    add("--output", type=Path, metavar="DIR", help="run again with it to resume (default: runs/ and the plan's name)")
    add("--trials", type=positive, metavar="N", help="the study's total, in place of the plan's")
    add("--storage", metavar="URL", help="a database that workers on several machines share (default: SQLite in DIR)")
    add("--study", metavar="NAME", help="the study's name in that database (default: the plan's name)")
    add_parallel_arguments(parser)


def _work(sweep: "Sweep", threads: int) -> None:
    for package in ("training", "corpora"):  # a line for each trial is enough
        logging.getLogger(f"ner_mtl.{package}").setLevel(logging.WARNING)
    sweep.work(threads)


def _work_in_child(sweep: "Sweep", threads: int) -> None:
    with command_line():
        _work(sweep, threads)


def run(arguments: Namespace) -> None:
    from ner_mtl.study.sweep import Sweep
    from ner_mtl.study.sweep_report import write_report

    output = arguments.output or Path("runs", arguments.plan.stem)
    storage = arguments.storage or f"sqlite:///{output.resolve() / 'study.db'}"
    name = arguments.study or arguments.plan.stem
    sweep = Sweep.read(arguments.plan, arguments.training_flags, arguments.trials, storage, name)
    output.mkdir(parents=True, exist_ok=True)
    sweep.prepare()
    job = sweep, threads_each(arguments)
    spawn = multiprocessing.get_context("spawn")
    others = [spawn.Process(target=_work_in_child, args=job, daemon=True) for _ in range(arguments.workers - 1)]
    for worker in others:
        worker.start()
    try:
        _work(*job)
        for worker in others:
            worker.join()
    except BaseException:
        with suppress(NerMtlError):  # the first cause is the one to show
            print(write_report(sweep, output))
        raise
    print(write_report(sweep, output))
