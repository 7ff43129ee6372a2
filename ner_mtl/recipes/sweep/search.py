"""Searching training options with Optuna, on dev scores alone."""

import gc
import logging
import math
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import optuna
from lightning.pytorch import Callback, LightningModule, Trainer
from optuna.exceptions import StorageInternalError
from optuna.storages import RetryHeartbeatStaleTrialCallback
from optuna.trial import FrozenTrial, TrialState

from ner_mtl._internal.logs import log_level
from ner_mtl._internal.options import Config, Source
from ner_mtl.data.tasks import load_tasks
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.fitting import with_entries, without_unused
from ner_mtl.recipes.sweep.api import SweepPlan, SweepReport
from ner_mtl.recipes.sweep.report import write_report
from ner_mtl.recipes.sweep.space import current_point, decoded, read_space, suggest, telling_values
from ner_mtl.recipes.sweep.storage import SQLITE, Storage, using_storage
from ner_mtl.recipes.workers import Workers
from ner_mtl.training.api import fit
from ner_mtl.training.config import TrainingConfig, resolve_options
from ner_mtl.training.module import DEV_SCORE

log = logging.getLogger(__name__)

_TRIAL_OPTIONS = {
    "test": False,
    "skip_missing": False,
    "trainer": {"logger": False, "enable_checkpointing": False, "devices": 1},
}
_MAX_FAILURES, _MAX_STARTS = 5, 3


class _Halt(BaseException):
    """Optuna lets this pass and leaves the trial running, so the next run takes it for a killed one."""


class _Pruning(Callback):
    def __init__(self, trial: optuna.Trial) -> None:
        self.trial = trial

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.trial.report(trainer.callback_metrics[DEV_SCORE].item(), trainer.current_epoch + 1)
        # Early epochs favour low rates and weak dropout, whatever wins in the end.
        is_midway = 0.5 <= trainer.global_step / trainer.estimated_stepping_batches < 1
        if is_midway and self.trial.should_prune():
            raise optuna.TrialPruned


def finished_trials(study: optuna.Study) -> list[FrozenTrial]:
    """Those that count towards the total. One that was killed does not."""
    ended = (TrialState.COMPLETE, TrialState.PRUNED)
    return [trial for trial in study.get_trials(deepcopy=False) if trial.state in ended or "error" in trial.user_attrs]


class Search:
    def __init__(self, plan: SweepPlan, fixed: Sequence[Source], folder: Path, storage: str | None, name: str) -> None:
        """Checks every value of the space too, so that a bad one is not met hours later."""
        self.folder, self.name, self.storage = folder, name, storage or f"{SQLITE}{folder.resolve() / 'study.db'}"
        self.is_grid, self.prune, self._planned = plan.sampler == "grid", plan.prune, Config(plan.space)
        self.fixed = resolve_options(*fixed)
        self.space = read_space(self._planned, self.fixed.values)
        self.grid = {key: telling_values(distribution) for key, distribution in self.space.items()}
        size = math.prod(map(len, self.grid.values())) if self.is_grid else None
        self.trials = min(filter(None, [plan.trials, size]), default=20)
        configs = [
            self._config({key: values[place % len(values)] for key, values in self.grid.items()})
            for place in range(max(map(len, self.grid.values())))
        ]
        without_unused(configs)
        task_sets = dict.fromkeys(with_entries(config).options.tasks for config in configs)
        checksums = [corpus.checksum() for tasks in task_sets for corpus in load_tasks(tasks)]
        self.identity = configs[0].essentials() | {"space": repr(self.space), "corpora": repr(checksums)}

    def _config(self, params: Mapping[str, Any]) -> TrainingConfig:
        chosen = Config(decoded(params), self._planned.origins)
        if "config" in chosen:  # here it starts at the working folder, as other paths do
            chosen["config"] = Path(str(chosen["config"])).absolute()
        return resolve_options(self.fixed.given, chosen)

    def _applied(self, params: Mapping[str, Any]) -> TrainingConfig:
        return resolve_options(with_entries(self._config(params)).applicable())

    def _open(self) -> optuna.Study:
        storage = Storage(self.storage)
        study = optuna.create_study(storage=storage, study_name=self.name, direction="maximize", load_if_exists=True)
        study.sampler = (
            optuna.samplers.GridSampler(self.grid) if self.is_grid else optuna.samplers.TPESampler(n_startup_trials=5)
        )
        study.pruner = optuna.pruners.MedianPruner(n_startup_trials=3) if self.prune else optuna.pruners.NopPruner()
        return study

    def _prepare(self) -> None:
        """Make the study, or check that the one there searches the same thing. Workers then only open it."""
        study = self._open()
        optuna.storages.fail_stale_trials(study)
        for trial in study.get_trials(False, [TrialState.RUNNING]):
            log.info("trial %d is marked as running; if it was stopped, it starts again within a minute", trial.number)
            # One that was stopped before its first heartbeat would never be missed.
            storage = Storage(self.storage)
            study_id = storage.get_study_id_from_name(self.name)
            storage.record_heartbeat(storage.get_trial_id_from_study_id_trial_number(study_id, trial.number))
        if study.get_trials(False, [TrialState.COMPLETE, TrialState.RUNNING]):
            # An option that came after the study began had, in effect, its default.
            begun = resolve_options().essentials() | study.user_attrs["identity"]
            if any(begun.get(key) != value for key, value in self.identity.items()):
                raise NerMtlError(f"the study {self.name!r} began with other options or corpora; start a new one")
        elif finished_trials(study) or study.user_attrs.get("identity", self.identity) != self.identity:
            # Nothing came of it, so once the cause is mended it starts afresh.
            optuna.delete_study(study_name=self.name, storage=self.storage)
            study = self._open()
        study.set_user_attr("identity", self.identity)
        if not self.is_grid and not study.get_trials(deepcopy=False):
            # The first trial is the config as it stands, which the others have to beat.
            study.enqueue_trial(current_point(self.space, self.fixed.values))

    def _train(self, trial: optuna.Trial, options: Mapping[str, Any]) -> float:
        starts = RetryHeartbeatStaleTrialCallback.retry_history(trial.study.get_trials(False)[trial.number])
        if len(starts) >= _MAX_STARTS:
            raise NerMtlError(f"it was begun {_MAX_STARTS} times and never ended; it may need more memory or disk")
        gc.collect()  # the last trial's network and optimiser
        with TemporaryDirectory() as folder:
            sources = [self._applied(trial.params).given, _TRIAL_OPTIONS, options]
            metrics = fit(options=sources, output=folder, callbacks=_Pruning(trial), export=False).metrics
        trial.set_user_attr("dev", {task: scores["dev"]["score"] for task, scores in metrics["tasks"].items()})
        return metrics["dev_score"]

    def _objective(self, trial: optuna.Trial, options: Mapping[str, Any]) -> float:
        def report(outcome: str, level: int = logging.INFO) -> None:
            done = len(finished_trials(trial.study)) + 1
            log.log(level, "[%d of %d] trial %d, %s: %s", done, self.trials, trial.number, trial.params, outcome)

        try:
            for key, distribution in self.space.items():
                suggest(trial, key, distribution)
            score = self._train(trial, options)
        except optuna.TrialPruned:
            report("pruned")
            raise
        except KeyboardInterrupt as stop:
            if len(trial.params) < len(self.space):
                raise _Halt(stop) from None
            trial.study.enqueue_trial(trial.params)
            raise
        except (OSError, StorageInternalError) as error:  # such as a full disk, which is no fault of these options
            raise _Halt(error) from None
        except Exception as error:  # out of memory, a model that is gone, a loss that diverged
            report(f"failed: {error}", logging.WARNING)
            trial.set_user_attr("error", str(error))
            raise NerMtlError from error
        report(f"{score:.2f} on dev")
        return score

    def _run_trials(self, options: Mapping[str, Any]) -> None:
        """Run trials until the study has its total, with whatever other workers there are."""
        study = self._open()
        earlier = len(finished_trials(study))
        while len(finished := finished_trials(study)) < self.trials:
            if sum(trial.state == TrialState.FAIL for trial in finished[earlier:][-_MAX_FAILURES:]) == _MAX_FAILURES:
                raise NerMtlError(f"the last {_MAX_FAILURES} trials failed: {finished[-1].user_attrs['error']}")
            optuna.storages.fail_stale_trials(study)
            if len(finished) + len(study.get_trials(False, [TrialState.RUNNING])) >= self.trials:
                time.sleep(1)
                continue
            try:
                study.optimize(lambda trial: self._objective(trial, options), n_trials=1, catch=NerMtlError)
            except _Halt as halt:
                raise halt.args[0] from halt.args[0].__cause__

    def work(self, options: Mapping[str, Any]) -> None:
        """`options` are this worker's own."""
        # A line for each trial is enough.
        with using_storage(self.storage), log_level(logging.WARNING, "ner_mtl.training", "ner_mtl.data"):
            self._run_trials(options)

    def _work_apart(self, workers: Workers, threads: int) -> None:
        try:  # the terminal has room for one worker's progress bar
            workers.call(partial(self.work, {"threads": threads, "trainer.enable_progress_bar": False}))
        except (NerMtlError, OSError) as error:
            if not workers.is_stopped:
                log.warning("a worker has ended early: %s", error)

    def _report(self) -> SweepReport:
        trials = finished_trials(self._open())
        return write_report(trials, self.space, lambda params: self._applied(params).as_yaml(), self.folder)

    def run(self, at_once: int, threads: int) -> SweepReport:
        self.folder.mkdir(parents=True, exist_ok=True)
        with using_storage(self.storage):
            self._prepare()
            try:
                with ThreadPoolExecutor(at_once) as pool, Workers() as workers:
                    others = [pool.submit(self._work_apart, workers, threads) for _ in range(at_once - 1)]
                    self.work({"threads": threads})
                    for other in others:
                        other.result()
            except BaseException:
                with suppress(Exception):  # the first cause is the one to show
                    log.info("%s", self._report())
                raise
            return self._report()
