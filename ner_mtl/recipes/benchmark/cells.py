"""Training and measuring rows x task sets x seeds, each step in a process of its own."""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ner_mtl._internal.options import Config, load_options
from ner_mtl._internal.stage_cache import StageCache, contents, fingerprint
from ner_mtl.data.options import DEFAULTS
from ner_mtl.data.task_spec import TaskEntry, task_entries
from ner_mtl.data.tasks import check_available
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.benchmark.measure import SLOVNET, write_counts, write_speed
from ner_mtl.recipes.fitting import check_not_stated, train, with_entries, without_unused
from ner_mtl.recipes.inputs import Seeds
from ner_mtl.recipes.workers import Workers, call_apart
from ner_mtl.run_folder import RunFolder
from ner_mtl.training.config import resolve_options

log = logging.getLogger(__name__)

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_SET_HERE = "tasks", "seed_everything", "output"


@dataclass
class _RowSeeds:
    seeds: Seeds = field(default_factory=list)


@dataclass
class Cell:
    """One seed of one row on one task set."""

    row: str
    tasks: str
    seed: int
    run: RunFolder
    options: Config
    error: str | None = None

    @property
    def is_peer(self) -> bool:
        return self.row == SLOVNET

    @property
    def task_set(self) -> Path:
        """The folder of all rows on these tasks."""
        return self.run.path.parent.parent

    @property
    def counts(self) -> Path:
        return self.run.path / "counts.json"

    @property
    def speed(self) -> Path:
        return self.run.path / "speed.json"

    def _attempt(self, workers: Workers, step: str, work: Callable[[Path], object]) -> None:
        """A failure ends this cell alone."""
        if self.error:
            return
        self.run.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            work(log_file := self.run.path.with_suffix(f".{step}.log"))
        except (NerMtlError, OSError) as error:
            self.error = f"{error} (see {log_file})"
            if not workers.is_stopped:
                log.warning("%s, seed %d, failed: %s", self.row, self.seed, self.error)

    def _measure(self, workers: Workers, target: Path, write: Callable[..., None], env: Mapping[str, str] = {}) -> None:
        def measure(log_file: Path) -> None:
            system, trained = (SLOVNET, []) if self.is_peer else (str(self.run.model), [self.run.metrics])
            make = partial(workers.call, partial(write, system, self.tasks, target), log_file, env)
            StageCache(self.run.path).run(target.stem, contents(trained), [target], make, adopt=True)

        self._attempt(workers, "measure", measure)

    def train_and_score(self, workers: Workers, threads: int) -> None:
        if not (self.is_peer or self.run.metrics.exists()):
            for stale in self.counts, self.speed:
                stale.unlink(missing_ok=True)
            self._attempt(workers, "train", partial(workers.call, partial(train, {"threads": threads}, self.options)))
        if self.run.metrics.exists():
            self.run.checkpoint.unlink(missing_ok=True)  # a transformer's takes gigabytes
        self._measure(workers, self.counts, partial(write_counts, threads=threads))

    def time_tagging(self, workers: Workers) -> None:
        self._measure(workers, self.speed, write_speed, _ONE_THREAD)


def _task_set_name(tasks: str) -> str:
    names = []
    for entry in task_entries(tasks):
        name, reading = str(TaskEntry(entry.name, heads=entry.heads, fold=entry.fold)), (entry.options, entry.weight)
        names.append(re.sub("[:/]", "-", name) + ("" if reading == (DEFAULTS, None) else f"-{fingerprint(reading):.6}"))
    return "+".join(names)


def make_cells(rows: Config, task_sets: Sequence[str], seeds: Sequence[int], output: Path) -> list[Cell]:
    """Each with its row's own options."""
    cells = []
    for tasks in task_sets:
        check_available(task_entries(tasks))
        for row in rows:
            if not isinstance(rows[row], Mapping | None):
                raise rows.error(f"the row {row} must be a mapping of training options, not {rows[row]!r}", row)
            options = rows.at(row)
            stated = Config({"seeds": options.pop("seeds", seeds)}, options.origins)
            own_seeds = load_options(_RowSeeds, stated).seeds
            check_not_stated(options, _SET_HERE, "the benchmark")
            folder = output / _task_set_name(tasks) / re.sub(r"[^\w+-]+", "-", str(row)).strip("-")
            if row != SLOVNET:
                cells += [
                    Cell(str(row), tasks, seed, RunFolder(folder / f"seed-{seed}"), options) for seed in own_seeds
                ]
            elif options:
                raise rows.error(f"{SLOVNET} is not trained, so it takes no options", row)
            else:
                cells.append(Cell(row, tasks, 0, RunFolder(folder / "peer"), options))
    if len({str(cell.run.path).lower() for cell in cells}) < len(cells):
        raise NerMtlError("two rows, task sets or seeds would share a folder; give them different names")
    return cells


def _resolve(cells: Sequence[Cell], options: Mapping[str, Any] | None) -> list[Cell]:
    shared, configs = Config(options), []
    check_not_stated(Config({key: shared[key] for key in shared if not shared.origin(key)}), _SET_HERE, "the benchmark")
    for cell in cells:
        config = with_entries(resolve_options(shared, cell.options, {"tasks": cell.tasks}))
        if config.options.folds:
            problem = "a benchmark takes no --folds; list each fold as a task set, such as factru:1/5"
            raise config.given.error(problem, "folds")
        fixed = {"seed_everything": cell.seed, "test": False, "skip_missing": False, "resume": True}
        configs.append(config.updated(fixed | {"output": cell.run.path}))
    trained = [number for number, cell in enumerate(cells) if not cell.is_peer]
    own = [resolve_options(cells[number].options).given for number in trained]
    for number, config in zip(trained, without_unused([configs[number] for number in trained], own), strict=True):
        configs[number] = config
        if (run := cells[number].run).config.exists():
            config.resumed(run.path)
    return [replace(cell, tasks=own.options.tasks, options=own.given) for cell, own in zip(cells, configs, strict=True)]


def checked_cells(cells: Sequence[Cell], options: Mapping[str, Any] | None) -> list[Cell]:
    """With all their options. A bad one, or one that differs from the folder's, is refused before any work."""
    # In a process of its own, or this one would hold Lightning's half a gigabyte to the end.
    return call_apart(partial(_resolve, cells, options))


def run_cells(cells: Sequence[Cell], at_once: int, threads: int) -> None:
    for folder, tasks in {cell.task_set: cell.tasks for cell in reversed(cells)}.items():
        RunFolder(folder).hold_to_corpora(tasks)
    with ThreadPoolExecutor(at_once) as pool, Workers() as workers:
        runs = [pool.submit(cell.train_and_score, workers, threads) for cell in cells]
        for run in tqdm(as_completed(runs), "training", len(runs), unit="run", disable=None):
            run.result()
        # Timed last and one at a time, with the machine to itself.
        for cell in tqdm(cells, "timing", unit="model", disable=None):
            cell.time_tagging(workers)
