"""`ner-mtl benchmark`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ner_mtl.cli.parallel import add_parallel_arguments, threads_each
from ner_mtl.errors import NerMtlError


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
    from ner_mtl.recipes.benchmark.run import check_cells, make_cells, read_benchmark_plan, run_cells
    from ner_mtl.recipes.plans import SEEDS, task_list

    plan = arguments.plan and read_benchmark_plan(arguments.plan)
    planned, base = (plan.values, plan.path.parent) if plan else ({}, Path())
    encoders = [name.strip() for name in arguments.encoders.split(",")] if arguments.encoders else []
    rows = planned.get("rows", {}) | {name: {"encoder": name} for name in encoders}
    task_sets = [task_list(tasks) for tasks in arguments.tasks or planned.get("tasks", [])]
    if not rows or not task_sets:
        raise NerMtlError("give --plan FILE with `rows` and `tasks`, or --encoders and --tasks")
    seeds = arguments.seeds or planned.get("seeds", SEEDS)
    cells = make_cells(rows, task_sets, seeds, base, arguments.training_flags, arguments.output)
    check_cells(cells, plan)

    from ner_mtl.recipes.benchmark.report import write_report

    run_cells(cells, arguments.output, arguments.workers, threads_each(arguments))
    print(write_report(cells, arguments.output), end="")
    if failed := [cell for cell in cells if cell.error]:
        raise NerMtlError(f"{len(failed)} of {len(cells)} runs failed, and the rest are kept. {failed[0].error}")
