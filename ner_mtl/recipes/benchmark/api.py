"""A comparison of settings over task sets and seeds as one call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from ner_mtl._internal.locks import owning
from ner_mtl._internal.options import Config
from ner_mtl.data.task_spec import Tasks, task_entries
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.benchmark.cells import checked_cells, make_cells, run_cells
from ner_mtl.recipes.benchmark.measure import SLOVNET
from ner_mtl.recipes.inputs import Seeds, StrPath, as_config, load_plan, task_spec
from ner_mtl.recipes.tables import Report
from ner_mtl.recipes.workers import threads_each


@dataclass
class BenchmarkPlan:
    """What `benchmark` compares.

    Args:
        rows: Each row's name with its training options, and perhaps its own `seeds`. A row `slovnet` is the peer.
        tasks: Task sets, each as for `--tasks`.
        seeds: Each row is trained once for each.
    """

    rows: dict[str, Any] = field(default_factory=dict)
    tasks: list[Annotated[str | list[str], task_entries]] = field(default_factory=list)
    seeds: Seeds = field(default_factory=lambda: [1, 2, 3])


class FailedRuns(NerMtlError):
    """Some of a benchmark's runs failed. `report` has the others."""

    report: Report


def benchmark(
    plan: StrPath | Mapping[str, Any] | BenchmarkPlan | None = None,
    *,
    rows: Mapping[str, Mapping[str, Any] | None] | None = None,
    encoders: str | Sequence[str] = (),
    tasks: Tasks | Sequence[Tasks] | None = None,
    seeds: Sequence[int] | None = None,
    options: Mapping[str, Any] | None = None,
    output: StrPath = "runs/benchmark",
    workers: int = 1,
    threads: int | None = None,
) -> Report:
    """Train each row on each task set with each seed, and compare their test scores and costs.

    If some runs fail, the rest are finished and reported, and then `FailedRuns` is raised.

    Args:
        plan: A `BenchmarkPlan`, or a mapping or a YAML file of its keys. The other arguments override it.
        rows: Each row's name with its options of `fit`.
        encoders: Further rows, each named for its encoder. "slovnet" is the peer.
        tasks: A task set as for `fit`, or a list of them.
        seeds: By default 1, 2 and 3.
        options: Options of `fit` for every row that they apply to. A row's own override them.
        output: The folder for all runs and the report. A second call with it does what is left.
        workers: Runs at a time.
        threads: For each run. By default, its share of the cores.
    """
    folder, threads = Path(output), threads_each(workers, threads)
    with owning(folder):
        several: Any = [tasks] if isinstance(tasks, str | Mapping) else tasks or ()
        task_sets = [task_spec(own, folder) for own in several]
        planned = load_plan(BenchmarkPlan, as_config(plan), rows=rows, tasks=task_sets or None, seeds=seeds)
        every = Config(planned.rows)
        for name in map(str.strip, encoders.split(",") if isinstance(encoders, str) else encoders):
            every[name] = None if name == SLOVNET else {"encoder": name}
        if not every or not planned.tasks:
            raise NerMtlError("give --plan FILE with `rows` and `tasks`, or --encoders and --tasks")
        task_sets = [own if isinstance(own, str) else ",".join(own) for own in planned.tasks]
        cells = checked_cells(make_cells(every, task_sets, planned.seeds, folder), options)

        from ner_mtl.recipes.benchmark.report import write_report  # matplotlib is slow to import

        run_cells(cells, workers, threads)
        report = write_report(cells, folder)
    if failed := [cell for cell in cells if cell.error]:
        error = FailedRuns(f"{len(failed)} of {len(cells)} runs failed, and the rest are kept. {failed[0].error}")
        error.report = report
        raise error
    return report
