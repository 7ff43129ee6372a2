"""Training and measuring rows x task sets x seeds. Each step leaves a file, so a second run does only what is left."""

import logging
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ner_mtl._internal.yaml_files import YamlFile
from ner_mtl.data.task_spec import task_entries
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.benchmark.jobs import Jobs
from ner_mtl.recipes.benchmark.measure import SLOVNET
from ner_mtl.recipes.plans import as_flags, blaming_training, check_seeds, check_tasks, read_plan
from ner_mtl.run_folder import RunFolder

log = logging.getLogger(__name__)

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass
class Cell:
    """One seed of one row on one task set. A peer has no training flags."""

    row: str
    tasks: str
    seed: int
    run: RunFolder
    flags: list[str] | None
    error: str | None = field(default=None, init=False)

    @property
    def counts(self) -> Path:
        return self.run.path / "counts.json"

    @property
    def speed(self) -> Path:
        return self.run.path / "speed.json"

    def _run(self, jobs: Jobs, module: str, *arguments: object, environment: Mapping[str, str] = {}) -> None:
        if not self.error:
            log_path = self.run.path.with_suffix(f".{module.rpartition('.')[2]}.log")
            self.error = jobs.run([module, *map(str, arguments)], log_path, environment)
            if self.error and not jobs.is_stopped:
                log.warning("%s, seed %d, failed: %s", self.row, self.seed, self.error)

    def _measure(self, jobs: Jobs, target: Path, threads: int, environment: Mapping[str, str] = {}) -> None:
        if not target.exists():
            system = SLOVNET if self.flags is None else self.run.model
            self._run(
                jobs, "ner_mtl.recipes.benchmark.measure", system, self.tasks, target, threads, environment=environment
            )

    def train_and_score(self, jobs: Jobs, threads: int) -> None:
        if self.flags is not None and not self.run.metrics.exists():
            self._run(jobs, "ner_mtl.train", f"--threads={threads}", *self.flags)
        if self.run.metrics.exists():
            self.run.checkpoint.unlink(missing_ok=True)  # a transformer's takes gigabytes
        self._measure(jobs, self.counts, threads)

    def time_tagging(self, jobs: Jobs) -> None:
        self._measure(jobs, self.speed, 1, _ONE_THREAD)


def read_benchmark_plan(path: Path) -> YamlFile:
    plan = read_plan(path, {"rows": dict, "tasks": list, "seeds": list})
    check_seeds(plan)
    for row, settings in plan.values.get("rows", {}).items():
        if not isinstance(settings, dict | None):
            raise plan.error(f"the row {row} must be a mapping of training options, not {settings!r}", "rows", row)
        check_seeds(plan, "rows", row)
    for place, tasks in enumerate(plan.values.get("tasks", [])):
        check_tasks(plan, tasks, "tasks", place)
    return plan


def _folder_name(name: str) -> str:
    return re.sub(r"[^\w+-]+", "-", name).strip("-")


def _task_set_folder(output: Path, tasks: str) -> Path:
    return output / "+".join(re.sub("[:/]", "-", str(entry._replace(path=None))) for entry in task_entries(tasks))


def make_cells(
    rows: Mapping[str, Any], task_sets: Sequence[str], seeds: Sequence[int], base: Path, flags: list[str], output: Path
) -> list[Cell]:
    """`rows` has each row's training options, with `config` relative to `base`. They override `flags`."""
    cells = []
    for tasks in task_sets:
        for row, settings in rows.items():
            folder = _task_set_folder(output, tasks) / _folder_name(row)
            if row == SLOVNET:
                cells.append(Cell(row, tasks, 0, RunFolder(folder / "peer"), None))
                continue
            settings = dict(settings or {})
            for seed in settings.pop("seeds", seeds):
                run = RunFolder(folder / f"seed-{seed}")
                fixed = as_flags({"tasks": tasks, "seed_everything": seed, "test": False, "output": str(run.path)})
                cells.append(Cell(row, tasks, seed, run, [*flags, *as_flags(settings, base), *fixed, "--resume"]))
    if len({str(cell.run.path).lower() for cell in cells}) < len(cells):
        raise NerMtlError("two rows, task sets or seeds would share a folder; give them different names")
    return cells


def _check(cells: Sequence[Cell], plan: YamlFile | None) -> None:
    from ner_mtl.training.command import TrainingCLI

    for cell in cells:
        with blaming_training(plan, "rows", cell.row):
            if cell.flags is not None and TrainingCLI(cell.flags).options.folds:
                raise NerMtlError("a benchmark takes no --folds; list each fold as a task set, such as factru:1/5")


def check_cells(cells: Sequence[Cell], plan: YamlFile | None) -> None:
    """Refuse a bad option, or one that differs from the folder's, before any work."""
    # In a process of its own, or this one would hold Lightning's half a gigabyte to the end.
    with ProcessPoolExecutor(1) as child:
        child.submit(_check, cells, plan).result()


def run_cells(cells: Sequence[Cell], output: Path, workers: int, threads: int) -> None:
    for tasks in dict.fromkeys(cell.tasks for cell in cells):
        RunFolder(_task_set_folder(output, tasks)).hold_to_corpora(tasks)
    with ThreadPoolExecutor(workers) as pool, Jobs() as jobs:
        runs = [pool.submit(cell.train_and_score, jobs, threads) for cell in cells]
        for run in tqdm(as_completed(runs), "training", len(runs), unit="run", disable=None):
            run.result()
        # Timed last and one at a time, with the machine to itself.
        for cell in tqdm(cells, "timing", unit="model", disable=None):
            pool.submit(cell.time_tagging, jobs).result()
