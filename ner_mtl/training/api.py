"""Training as one call."""

import gc
import logging
import random
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from lightning.pytorch import Callback
from lightning.pytorch.loggers import Logger
from lightning.pytorch.utilities import rank_zero_only
from lightning.pytorch.utilities.seed import isolate_rng

from ner_mtl._internal.logs import log_level
from ner_mtl._internal.options import Source, as_list
from ner_mtl.data.splitting.splits import Fold
from ner_mtl.data.task_spec import TaskEntry, Tasks, format_tasks
from ner_mtl.data.tasks import CorpusOnRequestError, check_available
from ner_mtl.errors import NerMtlError
from ner_mtl.evaluation.report import mean_scores
from ner_mtl.run_folder import RunFolder
from ner_mtl.runtime.folder import ModelFolder
from ner_mtl.runtime.tagger import Tagger
from ner_mtl.training.config import TrainingConfig, resolve_options
from ner_mtl.training.corrections import Correcting, with_corrections
from ner_mtl.training.run import Training
from ner_mtl.training.summary import format_metrics
from ner_mtl.training.trainer import Loggers, make_trainer

log = logging.getLogger(__name__)

_TOTALS = "training_tokens", "training_seconds", "training_cpu_seconds", "total_seconds"


class Run:
    """A finished training run. As a string, it is its scores.

    Attributes:
        folder: Holds `model`, `metrics.json` and `config.yaml`.
        metrics: The contents of `metrics.json`. With several devices, it is empty in all processes but the first.
    """

    def __init__(self, folder: Path, metrics: dict[str, Any]) -> None:
        self.folder, self.metrics = folder, metrics
        self._model = RunFolder(folder.resolve()).model

    @cached_property
    def tagger(self) -> Tagger:
        """The saved model, as `load` opens it."""
        if "folds" in self.metrics:
            raise NerMtlError(f"each fold has its own model: load one, such as {RunFolder(self.folder).fold(1).model}")
        return Tagger(ModelFolder(self._model))

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    def __str__(self) -> str:
        return format_metrics(self.metrics) if self.metrics else repr(self)


def fit(
    tasks: Tasks | None = None,
    *,
    init: str | PathLike[str] | None = None,
    output: str | PathLike[str] | None = None,
    options: Mapping[str, Any] | Sequence[Source] | None = None,
    config: str | PathLike[str] | None = None,
    target: str | None = None,
    encoder: str | PathLike[str] | None = None,
    resume: bool = False,
    callbacks: Callback | Sequence[Callback] = (),
    logger: Loggers = None,
    export: bool = True,
) -> Run:
    """Train one encoder with a head for each task, and save the best epoch as a model.

    Args:
        tasks: A string as for `--tasks`, or a mapping from each task's name to documents, a path, a named corpus, a
            `Task`, or a mapping from train, dev and test to documents or paths. By default, those in the options.
        init: A model folder to go on from, or "shipped" for the package's model.
        output: The run's folder, which must be new or empty. By default, the first free `runs/N`.
        options: Options of the training command, with dotted or nested keys, such as `{"trainer.max_epochs": 5}`.
            In a list of such mappings, later ones win.
        config: A YAML file of options. `options` override it, and the other arguments override both.
        target: The task that selects the best epoch and is the model's default.
        encoder: "bilstm", "rubert", or the name or folder of any Hugging Face encoder.
        resume: Go on with the run in `output` from its last epoch, or start it if there is none.
        callbacks: Lightning callbacks, which run after the built-in ones.
        logger: Lightning loggers, beside the CSV and TensorBoard logs. False writes no logs.
        export: False keeps the scores, and saves no model.
    """
    for name, given, kind in ("callbacks", callbacks, Callback), ("logger", logger, Logger | bool):
        if wrong := [one for one in as_list(given) if not isinstance(one, kind)]:
            raise NerMtlError(f"{name} takes instances of Lightning's classes, not {wrong[0]!r:.60}")
    stated = {"init": init, "output": output, "target": target, "encoder": encoder, "resume": resume or None}
    stated = {key: value for key, value in stated.items() if value is not None}
    if isinstance(tasks, str):
        stated["tasks"], tasks = tasks, None
    with isolated():
        resolved = resolve_options(config, *as_list(options), stated)
        if tasks is not None:
            tasks = resolved.entries(tasks)
            resolved = resolved.updated({"tasks": format_tasks(tasks)})
        run = _Fitter(as_list(callbacks), logger, export).run(resolved, tasks)
        _warn_of(run.metrics.get("left_out", {}))
        return run


def _is_first_process() -> bool:
    return getattr(rank_zero_only, "rank", 0) == 0


@contextmanager
def isolated() -> Iterator[None]:
    """Put back the settings of the whole process that a run or Lightning changes."""
    with ExitStack() as stack:
        stack.enter_context(isolate_rng())
        # Lightning's notes and advice are about choices made here, not by the user.
        stack.enter_context(log_level(logging.WARNING, "lightning.pytorch", "lightning.fabric"))
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", module=r"lightning\.")
        if not _is_first_process():
            stack.enter_context(log_level(logging.ERROR, "ner_mtl"))
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        stack.callback(torch.set_flush_denormal, sys.float_info.min / 2 == 0)
        stack.callback(setattr, torch.backends.cudnn, "benchmark", torch.backends.cudnn.benchmark)
        is_deterministic = torch.are_deterministic_algorithms_enabled()
        warns = torch.is_deterministic_algorithms_warn_only_enabled()
        stack.callback(torch.set_deterministic_debug_mode, is_deterministic * (2 - warns))
        if threading.current_thread() is threading.main_thread() and (handler := signal.getsignal(signal.SIGINT)):
            stack.callback(signal.signal, signal.SIGINT, handler)  # Lightning ignores every Ctrl-C after the first
        yield


def _warn_of(left_out: Mapping[str, str]) -> None:
    for task, advice in left_out.items():
        log.warning("The task %s was left out. %s", task, advice)


def _missing(config: TrainingConfig, entries: Sequence[TaskEntry]) -> dict[str, str]:
    """The tasks that the run can do without, as their corpora are sent only on request; and how to get each."""
    missing: dict[str, str] = {}
    while True:
        try:
            check_available([entry for entry in entries if entry.name not in missing])
        except CorpusOnRequestError as error:
            missing[error.task] = error.advice
            if not config.options.skip_missing or error.task == config.options.target or len(missing) == len(entries):
                raise
        else:
            return missing


@dataclass
class _Fitter:
    callbacks: Sequence[Callback]
    logger: Loggers
    export: bool

    def run(self, config: TrainingConfig, tasks: Tasks | None, is_fold: bool = False) -> Run:
        """`tasks` stand for the option, if it cannot hold them."""
        output, resume = config.options.output, config.options.resume
        if resume and not output:
            raise NerMtlError("--resume needs the run's folder as --output")
        folder = RunFolder(Path(output or "runs").expanduser())
        # Only the first process writes, and a finished run is only read.
        claim: AbstractContextManager[RunFolder] = nullcontext(folder)
        if _is_first_process() and not (resume and folder.metrics.exists() and folder.config.exists()):
            claim = RunFolder.claim(folder.path if output else None, resume)
        with claim as folder:
            if is_resumed := resume and folder.config.exists():
                config = (config.restored if is_fold else config.resumed)(folder.path)
                if folder.metrics.exists():
                    log.info("%s has already finished.", folder.path)
                    return Run(folder.path, folder.read_metrics() if _is_first_process() else {})
            entries = config.entries(tasks)
            left_out = folder.read_left_out() if is_resumed else _missing(config, entries)
            # The options were given for all the tasks, so one for a head that is left out is no mistake.
            config = (config if is_resumed else with_corrections(config, entries)).settled(entries)
            entries = [entry for entry in entries if entry.name not in left_out]
            config = config.leaving_out(left_out)
            _warn_of(left_out)
            if _is_first_process() and not is_resumed:
                folder.write_left_out(left_out)
                folder.write_config(config.as_yaml())
            metrics = (self._cross_validate if config.options.folds else self._train)(config, entries, folder)
            if not _is_first_process():
                return Run(folder.path, {})
            folder.write_metrics(metrics | {"left_out": left_out})
            return Run(folder.path, folder.read_metrics())

    def _train(self, config: TrainingConfig, entries: list[TaskEntry], folder: RunFolder) -> dict[str, Any]:
        options = config.run_options(entries)
        for seed in random.seed, np.random.seed, torch.manual_seed:
            seed(options.seed_everything)
        if options.threads:
            torch.set_num_threads(options.threads)
        torch.set_flush_denormal(True)
        settings = config.trainer_options()
        training = (Correcting if options.corrections else Training)(options, entries)
        trainer = make_trainer(settings, training, folder, self.callbacks, self.logger)
        return training.train(trainer, folder, self.export, bool(folder.read_left_out()))

    def _cross_validate(self, config: TrainingConfig, entries: list[TaskEntry], folder: RunFolder) -> dict[str, Any]:
        """Each fold is a run of its own, in a folder inside this one's."""
        count, target = config.options.folds or 0, config.options.target
        if any(entry.fold for entry in entries):
            raise NerMtlError("--folds runs every fold, so --tasks cannot name one")
        results = []
        for number in range(1, count + 1):
            own = [one._replace(fold=Fold(number, count)) if target in (None, one.name) else one for one in entries]
            if number == 1 and _is_first_process():
                folder.hold_to_corpora(own)
            gc.collect()  # the last fold's network and optimiser
            log.info("fold %d of %d", number, count)
            changes = {"tasks": format_tasks(own), "folds": None, "output": folder.fold(number).path, "resume": True}
            results.append(self.run(config.updated(changes), own, is_fold=True).metrics)
        if not _is_first_process():
            return {}
        return {
            "folds": count,
            "tasks": mean_scores([fold["tasks"] for fold in results]),
            "dev_score": fmean(fold["dev_score"] for fold in results),
            **{key: sum(fold[key] for fold in results) for key in _TOTALS},
        }
