"""Searching training options with Optuna, on dev scores alone."""

import gc
import logging
import math
import time
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory
from typing import Any

import optuna
from lightning.pytorch import Callback, LightningModule, Trainer
from optuna.exceptions import StorageInternalError
from optuna.storages import RetryHeartbeatStaleTrialCallback
from optuna.trial import FrozenTrial, TrialState

from ner_mtl._internal.yaml_files import YamlFile
from ner_mtl.data.tasks import load_tasks
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.plans import as_flags, blaming_training
from ner_mtl.recipes.sweep.space import Space, current_point, read_space, suggest, telling_values
from ner_mtl.recipes.sweep.storage import Storage
from ner_mtl.training.command import TrainingCLI
from ner_mtl.training.module import DEV_SCORE

log = logging.getLogger(__name__)

_TRIAL_FLAGS = ["--test=false", "--trainer.logger=false", "--trainer.enable_checkpointing=false", "--trainer.devices=1"]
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


@dataclass
class Sweep:
    flags: list[str]
    space: Space
    is_grid: bool
    trials: int
    prune: bool
    storage: str
    name: str
    identity: dict[str, str] = field(default_factory=dict)
    first_trial: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, plan: YamlFile, extra_flags: list[str], trials: int | None, storage: str, name: str) -> "Sweep":
        """Checks every value of the space too, so that a bad one is not met hours later."""
        flags = as_flags(plan.values.get("train", {}), plan.path.parent) + extra_flags
        with blaming_training(plan, "train"):
            fixed = TrainingCLI(["--tasks=sample_news", *flags]).config  # the tasks may come only from the space
        space, is_grid = read_space(plan, fixed), plan.values.get("sampler") == "grid"
        values = {key: telling_values(distribution) for key, distribution in space.items()}
        grid_size = math.prod(map(len, values.values())) if is_grid else None
        trials = trials or plan.values.get("trials") or grid_size or 20
        sweep = cls(
            flags, space, is_grid, min(trials, grid_size or trials), plan.values.get("prune", True), storage, name
        )
        numbers = range(max(map(len, values.values())))
        with plan.blaming(lambda keys: [sweep.command({key: one}) for key in keys for one in values[key]], "space"):
            commands = [sweep.command({key: own[place % len(own)] for key, own in values.items()}) for place in numbers]
        task_sets = dict.fromkeys(command.options.tasks for command in commands)
        checksums = [corpus.checksum() for tasks in task_sets for corpus in load_tasks(tasks)]
        sweep.identity = commands[0].essentials() | {"space": repr(space), "corpora": repr(checksums)}
        sweep.first_trial = current_point(space, fixed)
        return sweep

    def command(self, chosen: dict[str, Any], *more_flags: str) -> TrainingCLI:
        return TrainingCLI([*self.flags, *as_flags(chosen), *more_flags])

    def open(self) -> optuna.Study:
        storage = Storage(self.storage)
        grid = {key: telling_values(distribution) for key, distribution in self.space.items()}
        study = optuna.create_study(storage=storage, study_name=self.name, direction="maximize", load_if_exists=True)
        study.sampler = (
            optuna.samplers.GridSampler(grid) if self.is_grid else optuna.samplers.TPESampler(n_startup_trials=5)
        )
        study.pruner = optuna.pruners.MedianPruner(n_startup_trials=3) if self.prune else optuna.pruners.NopPruner()
        return study

    def prepare(self) -> None:
        """Make the study, or check that the one there searches the same thing. Workers then only open it."""
        study = self.open()
        optuna.storages.fail_stale_trials(study)
        for trial in study.get_trials(False, [TrialState.RUNNING]):
            log.info("trial %d is marked as running; if it was stopped, it starts again within a minute", trial.number)
            # One that was stopped before its first heartbeat would never be missed.
            Storage(self.storage).record_heartbeat(trial._trial_id)
        if study.get_trials(False, [TrialState.COMPLETE, TrialState.RUNNING]):
            # An option that came after the study began had, in effect, its default.
            if TrainingCLI(["--tasks=sample_news"]).essentials() | study.user_attrs["identity"] != self.identity:
                raise NerMtlError(f"the study {self.name!r} began with other options or corpora; start a new one")
        elif finished_trials(study) or study.user_attrs.get("identity", self.identity) != self.identity:
            # Nothing came of it, so once the cause is mended it starts afresh.
            optuna.delete_study(study_name=self.name, storage=self.storage)
            study = self.open()
        study.set_user_attr("identity", self.identity)
        if not self.is_grid and not study.get_trials(deepcopy=False):
            # The first trial is the config as it stands, which the others have to beat.
            study.enqueue_trial(self.first_trial)

    def _train(self, trial: optuna.Trial, flags: list[str]) -> float:
        if (
            len(RetryHeartbeatStaleTrialCallback.retry_history(trial.study.get_trials(False)[trial.number]))
            >= _MAX_STARTS
        ):
            raise NerMtlError(f"it was begun {_MAX_STARTS} times and never ended; it may need more memory or disk")
        gc.collect()  # the last trial's network and optimiser
        with TemporaryDirectory() as folder:
            command = self.command(trial.params, *_TRIAL_FLAGS, *flags, f"--output={folder}")
            metrics = command.train([_Pruning(trial)], export=False)
        assert metrics is not None
        trial.set_user_attr("dev", {task: scores["dev"]["score"] for task, scores in metrics["tasks"].items()})
        return metrics["dev_score"]

    def _objective(self, trial: optuna.Trial, flags: list[str]) -> float:
        def report(outcome: str, level: int = logging.INFO) -> None:
            done = len(finished_trials(trial.study)) + 1
            log.log(level, "[%d of %d] trial %d, %s: %s", done, self.trials, trial.number, trial.params, outcome)

        try:
            for key, distribution in self.space.items():
                suggest(trial, key, distribution)
            score = self._train(trial, flags)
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

    def work(self, flags: list[str]) -> None:
        """Run trials until the study has its total, with whatever other workers there are. `flags` are this one's."""
        study = self.open()
        earlier = len(finished_trials(study))
        while len(finished := finished_trials(study)) < self.trials:
            if sum(trial.state == TrialState.FAIL for trial in finished[earlier:][-_MAX_FAILURES:]) == _MAX_FAILURES:
                raise NerMtlError(f"the last {_MAX_FAILURES} trials failed: {finished[-1].user_attrs['error']}")
            optuna.storages.fail_stale_trials(study)
            if len(finished) + len(study.get_trials(False, [TrialState.RUNNING])) >= self.trials:
                time.sleep(1)
                continue
            try:
                study.optimize(lambda trial: self._objective(trial, flags), n_trials=1, catch=NerMtlError)
            except _Halt as halt:
                raise halt.args[0] from halt.args[0].__cause__
