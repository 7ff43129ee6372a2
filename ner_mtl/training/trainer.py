"""Lightning's `Trainer`, with what every run needs added to the user's `--trainer` options."""

import sys
from collections.abc import Sequence
from typing import Any

from lightning.pytorch import Callback, Trainer
from lightning.pytorch.callbacks import ModelCheckpoint, TQDMProgressBar
from lightning.pytorch.loggers import CSVLogger, TensorBoardLogger
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from ner_mtl.encoders.bilstm.module import BiLstmEncoder
from ner_mtl.errors import NerMtlError
from ner_mtl.run_folder import RunFolder
from ner_mtl.training.callbacks import AtomicCheckpoints, Averaging, Stopping
from ner_mtl.training.options import BILSTM_EPOCHS, TRANSFORMER_EPOCHS
from ner_mtl.training.run import Run

TRAINER_DEFAULTS = {"gradient_clip_val": 1.0, "num_sanity_val_steps": 0, "enable_model_summary": False}


def _as_list(setting: Any) -> list[Any]:
    return setting if isinstance(setting, list) else [] if setting is None else [setting]


def _check(trainer: Trainer) -> None:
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


def make_trainer(options: dict[str, Any], run: Run, folder: RunFolder, extra: Sequence[Callback]) -> Trainer:
    settings: dict[str, Any] = options | {"use_distributed_sampler": False}
    if settings["max_epochs"] is None and settings["max_steps"] == -1:
        settings["max_epochs"] = BILSTM_EPOCHS if isinstance(run.network.encoder, BiLstmEncoder) else TRANSFORMER_EPOCHS
    if settings["logger"] in (None, True):
        settings["logger"] = [CSVLogger(folder.path, "csv"), TensorBoardLogger(folder.path, "tensorboard")]
    if settings["enable_progress_bar"] is None:
        settings["enable_progress_bar"] = sys.stdout.isatty()

    callbacks = [run.throughput, run.best, Stopping(run.options.patience)]
    if run.options.optimizer.average:
        callbacks.append(Averaging())
    if settings["enable_checkpointing"] is not False:
        callbacks.append(
            ModelCheckpoint(folder.checkpoint.parent, folder.checkpoint.stem, enable_version_counter=False)
        )
    if settings["enable_progress_bar"]:
        callbacks.append(TQDMProgressBar(leave=True))
    settings["callbacks"] = [*callbacks, *extra, *_as_list(settings["callbacks"])]
    settings["plugins"] = [AtomicCheckpoints(), *_as_list(settings["plugins"])]
    try:
        trainer = Trainer(**settings)
        # Each step leaves the other tasks' heads idle, which plain DDP refuses.
        if trainer.world_size > 1 and settings["strategy"] in ("auto", "ddp"):
            settings["strategy"] = "ddp_find_unused_parameters_true"
            trainer = Trainer(**settings)
    except (MisconfigurationException, ValueError) as error:
        raise NerMtlError(f"bad --trainer options: {error}") from error
    _check(trainer)
    return trainer
