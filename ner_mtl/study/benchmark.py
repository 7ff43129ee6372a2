"""Training and measuring rows x task sets x seeds. Each step leaves a file, so a second run does only what is left."""

import logging
import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ner_mtl.corpora.entries import task_entries
from ner_mtl.errors import NerMtlError
from ner_mtl.study.measure import SLOVNET
from ner_mtl.study.plans import as_flags
from ner_mtl.training.command import TrainingCLI
from ner_mtl.training.folder import RunFolder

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

    def _python(self, module: str, *arguments: Any, environment: Mapping[str, str] = {}) -> None:
        if self.error:
            return
        log_path = self.run.path.with_suffix(f".{module.rpartition('.')[2]}.log")
        log_path.parent.mkdir(parents=True, exist_ok=True)
        with log_path.open("w", encoding="utf-8") as output:
            command = [sys.executable, "-m", module, *map(str, arguments)]
            code = subprocess.call(command, stdout=output, stderr=output, env={**os.environ, **environment})
        if code:
            messages = re.findall("^error: (.*)", log_path.read_text(encoding="utf-8"), re.MULTILINE)
            self.error = f"{messages[-1] if messages else f'exit code {code}'} (see {log_path})"
            log.warning("%s, seed %d, failed: %s", self.row, self.seed, self.error)

    def _measure(self, target: Path, threads: int, environment: Mapping[str, str] = {}) -> None:
        if not target.exists():
            system = SLOVNET if self.flags is None else self.run.model
            self._python("ner_mtl.study.measure", system, self.tasks, target, threads, environment=environment)

    def train_and_score(self, threads: int) -> None:
        if self.flags is not None and not self.run.metrics.exists():
            self._python("ner_mtl.train", f"--threads={threads}", *self.flags)
        if self.run.metrics.exists():
            self.run.checkpoint.unlink(missing_ok=True)  # a transformer's takes gigabytes
        self._measure(self.counts, threads)

    def time_tagging(self) -> None:
        self._measure(self.speed, 1, _ONE_THREAD)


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
            folder = _task_set_folder(output, tasks) / _folder_name(str(row))
            if row == SLOVNET:
                cells.append(Cell(row, tasks, 0, RunFolder(folder / "peer"), None))
                continue
            if not isinstance(settings or {}, dict):
                raise NerMtlError(f"the row {row} must be a mapping of training options, not {settings!r}")
            settings = dict(settings or {})
            own_seeds = settings.pop("seeds", seeds)
            if not (isinstance(own_seeds, list) and own_seeds and all(isinstance(seed, int) for seed in own_seeds)):
                raise NerMtlError(f"the seeds of the row {row} must be a list of whole numbers, not {own_seeds!r}")
            for seed in own_seeds:
                run = RunFolder(folder / f"seed-{seed}")
                fixed = as_flags({"tasks": tasks, "seed_everything": seed, "test": False, "output": str(run.path)})
                cells.append(Cell(str(row), tasks, seed, run, [*flags, *as_flags(settings, base), *fixed, "--resume"]))
    if len({str(cell.run.path).lower() for cell in cells}) < len(cells):
        raise NerMtlError("two rows, task sets or seeds would share a folder; give them different names")
    return cells


def run_cells(cells: Sequence[Cell], output: Path, jobs: int, threads: int) -> None:
    for cell in cells:
        # Parsing refuses a bad option, or one that differs from the folder's, before any work.
        if cell.flags is not None and TrainingCLI(cell.flags).options.folds:
            raise NerMtlError("a benchmark takes no --folds; list each fold as a task set, such as factru:1/5")
    for tasks in dict.fromkeys(cell.tasks for cell in cells):
        RunFolder(_task_set_folder(output, tasks)).hold_to_corpora(tasks)
    pool = ThreadPoolExecutor(jobs)
    try:
        done = pool.map(lambda cell: cell.train_and_score(threads), cells)
        list(tqdm(done, "Training", len(cells), unit="run", disable=None))
    finally:
        pool.shutdown(cancel_futures=True)
    # Timed last and one at a time, with the machine to itself.
    for cell in tqdm(cells, "Timing", unit="model", disable=None):
        cell.time_tagging()
