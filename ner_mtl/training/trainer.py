"""Lightning's `Trainer`, with what every run needs added to the user's `--trainer` options."""

import re
import sys
from collections.abc import Sequence
from typing import Any

from lightning.pytorch import Callback, Trainer
from lightning.pytorch.callbacks import ProgressBar, TQDMProgressBar
from lightning.pytorch.loggers import CSVLogger, Logger, TensorBoardLogger
from lightning.pytorch.plugins import CheckpointIO
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from ner_mtl._internal.options import as_list
from ner_mtl.encoders.registry import ENCODERS
from ner_mtl.errors import NerMtlError
from ner_mtl.run_folder import RunFolder
from ner_mtl.training.callbacks import AtomicCheckpoints, Averaging, LastCheckpoint, Stopping
from ner_mtl.training.run import Training

Loggers = Logger | Sequence[Logger] | bool | None


def _check(trainer: Trainer, options: dict[str, Any]) -> None:
    """The schedule needs an end, and the choice of the best weights needs a dev score there."""
    epochs, steps, every = trainer.max_epochs or 0, trainer.max_steps, trainer.check_val_every_n_epoch
    if max(epochs, steps) < 1 or 0 in (trainer.max_epochs, steps):
        raise NerMtlError("--trainer.max_epochs or --trainer.max_steps must be above 0")
    if trainer.limit_val_batches == 0:
        raise NerMtlError("the best epoch is chosen on dev, so --trainer.limit_val_batches cannot be 0")
    if every not in (None, 1) and (steps > 0 or epochs % (every or 1)):
        raise NerMtlError("--trainer.check_val_every_n_epoch must divide --trainer.max_epochs, with no max_steps")
    if trainer.precision not in ("32-true", "bf16-mixed", "16-mixed"):
        raise NerMtlError("--trainer.precision must be 32-true, bf16-mixed or 16-mixed")
    # Their processes hand back the weights, but not the dev scores or the counts.
    if isinstance(strategy := options["strategy"], str) and re.search("spawn|fork|notebook", strategy):
        raise NerMtlError(f"--trainer.strategy cannot be {strategy}; for several devices, use ddp from a script")


def make_trainer(
    options: dict[str, Any], training: Training, folder: RunFolder, callbacks: Sequence[Callback], logger: Loggers
) -> Trainer:
    """`callbacks` and `logger` join those of the `options`."""
    settings: dict[str, Any] = options | {"use_distributed_sampler": False}
    if settings["max_epochs"] is None and settings["max_steps"] == -1:
        settings["max_epochs"] = ENCODERS[training.network.encoder.kind].epochs
    if settings["logger"] in (None, True):
        settings["logger"] = [CSVLogger(folder.path, "csv"), TensorBoardLogger(folder.path, "tensorboard")]
    loggers = [each for each in (*as_list(settings["logger"]), *as_list(logger)) if not isinstance(each, bool)]
    settings["logger"] = logger is not False and (loggers or False)

    theirs = [*callbacks, *as_list(settings["callbacks"])]
    has_bar = any(isinstance(callback, ProgressBar) for callback in theirs)
    if settings["enable_progress_bar"] is None:
        settings["enable_progress_bar"] = has_bar or sys.stdout.isatty() or "ipykernel" in sys.modules
    ours = [training.throughput, training.best, Stopping(training.options.patience)]
    if training.options.optimizer.average:
        ours.append(Averaging())
    if settings["enable_checkpointing"] is not False:
        ours.append(LastCheckpoint(folder.checkpoint))
    if settings["enable_progress_bar"] and not has_bar:
        ours.append(TQDMProgressBar(leave=True))
    settings["callbacks"] = [*ours, *theirs]
    settings["plugins"] = as_list(settings["plugins"])
    if not any(isinstance(plugin, CheckpointIO) for plugin in settings["plugins"]):
        settings["plugins"].append(AtomicCheckpoints())
    try:
        trainer = Trainer(**settings)
        # Each step leaves the other tasks' heads idle, which plain DDP refuses.
        if trainer.world_size > 1 and settings["strategy"] in ("auto", "ddp"):
            settings["strategy"] = "ddp_find_unused_parameters_true"
            trainer = Trainer(**settings)
    except (MisconfigurationException, ValueError, RuntimeError) as error:
        raise NerMtlError(f"bad --trainer options: {error}") from error
    _check(trainer, options)
    return trainer
