"""The training command's options, through LightningCLI."""

import logging
import sys
import warnings
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import torch
from jsonargparse import ActionYesNo, ArgumentError, Namespace
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint, TQDMProgressBar
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI
from lightning.pytorch.loggers import CSVLogger, TensorBoardLogger
from lightning.pytorch.utilities import rank_zero_only
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from ner_mtl.errors import NerMtlError
from ner_mtl.nn.bilstm import BiLstmEncoder
from ner_mtl.training.callbacks import AtomicCheckpoints
from ner_mtl.training.folder import RunFolder
from ner_mtl.training.limits import check_options
from ner_mtl.training.module import DEV_SCORE
from ner_mtl.training.options import BILSTM_EPOCHS, TRANSFORMER_EPOCHS, RunOptions
from ner_mtl.training.run import Run

log = logging.getLogger(__name__)

_TRAINER_DEFAULTS = {"gradient_clip_val": 1.0, "num_sanity_val_steps": 0, "enable_model_summary": False}
# Where and how a run happens, as against what it trains.
_INCIDENTAL = ("config", "output", "resume", "threads", "trainer.accelerator", "trainer.enable_progress_bar")


class TrainingCLI(LightningCLI):
    """Parses and checks the options; `train` runs them."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self._arguments = list(arguments)
        # Lightning's notes and advice are about choices made here, not by the user.
        for name in ("lightning.pytorch", "lightning.fabric"):
            logging.getLogger(name).setLevel(logging.WARNING)
        warnings.filterwarnings("ignore", module=r"lightning\.")
        try:
            super().__init__(
                LightningModule,
                run=False,
                auto_configure_optimizers=False,
                save_config_callback=None,
                seed_everything_default=1,
                load_from_checkpoint_support=False,
                parser_kwargs={
                    "prog": "python -m ner_mtl.train",
                    "description": "Train one encoder with a CRF head for each task.",
                    "exit_on_error": False,
                    "allow_abbrev": False,
                },
            )
        except ArgumentError as error:
            raise NerMtlError(f"{error}\nFor the options: python -m ner_mtl.train --help") from error

    def add_core_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_class_arguments(RunOptions, skip={"resume"})
        parser.add_argument("--resume", action=ActionYesNo, help="Go on with the run in --output from its last epoch.")
        parser.add_lightning_class_args(Trainer, "trainer")
        parser.set_defaults({f"trainer.{key}": value for key, value in _TRAINER_DEFAULTS.items()})

    def parse_arguments(self, parser: LightningArgumentParser, args: object) -> None:
        self.config = parser.parse_args(self._arguments)
        if self.config.resume and not self.config.output:
            raise NerMtlError("--resume needs the run's folder as --output")
        self.folder = RunFolder(Path(self.config.output)) if self.config.output else RunFolder.unused()
        self._is_resumed = self.config.resume and self.folder.config.exists()
        if self._is_resumed:
            self.config = parser.parse_args(["--config", str(self.folder.config)])
            saved = self.essentials()
            self.config = parser.parse_args(["--config", str(self.folder.config), *self._arguments])
            self.config.update(Namespace(resume=True, output=str(self.folder.path)))
            for key, value in self.essentials().items():
                if (before := saved.get(key)) != value:
                    raise NerMtlError(f"{self.folder.path} began with --{key} {before}, which --resume cannot change")

    def instantiate_classes(self) -> None:
        self.config_init = self.parser.instantiate(self.config)
        self.options = RunOptions(**{field.name: self.config_init[field.name] for field in fields(RunOptions)})
        check_options(self.options)

    def essentials(self) -> dict[str, str]:
        """The options that two runs share if they are the same experiment."""
        return {key: str(value) for key, value in self.config.items() if key not in _INCIDENTAL}

    def as_yaml(self) -> str:
        """Every option but the folder, so that `--config` repeats the run elsewhere."""
        config = self.config.clone()
        config.update(Namespace(output=None, resume=False))
        return self.parser.dump(config, skip_unset=False)

    def _trainer(self, run: Run, extra_callbacks: Sequence[Callback]) -> Trainer:
        settings: dict[str, Any] = vars(self.config_init.trainer) | {"use_distributed_sampler": False}
        if settings["max_epochs"] is None and settings["max_steps"] == -1:
            is_bilstm = isinstance(run.network.encoder, BiLstmEncoder)
            settings["max_epochs"] = BILSTM_EPOCHS if is_bilstm else TRANSFORMER_EPOCHS
        if 0 in (settings["max_epochs"], settings["max_steps"]):
            raise NerMtlError("--trainer.max_epochs and --trainer.max_steps must be above 0")
        if settings["limit_val_batches"] == 0:
            raise NerMtlError("the best epoch is chosen on dev, so --trainer.limit_val_batches cannot be 0")
        if settings["logger"] in (None, True):
            settings["logger"] = [
                CSVLogger(self.folder.path, "csv"),
                TensorBoardLogger(self.folder.path, "tensorboard"),
            ]
        if settings["enable_progress_bar"] is None:
            settings["enable_progress_bar"] = sys.stdout.isatty()

        checkpoint = self.folder.checkpoint
        callbacks = [run.throughput, run.best, EarlyStopping(DEV_SCORE, patience=self.options.patience, mode="max")]
        if settings["enable_checkpointing"] is not False:
            callbacks.append(ModelCheckpoint(checkpoint.parent, checkpoint.stem, enable_version_counter=False))
        if settings["enable_progress_bar"]:
            callbacks.append(TQDMProgressBar(leave=True))
        settings["callbacks"] = [*callbacks, *extra_callbacks, *_as_list(settings["callbacks"])]
        settings["plugins"] = [AtomicCheckpoints(), *_as_list(settings["plugins"])]
        try:
            trainer = Trainer(**settings)
            # Each step leaves the other tasks' heads idle, which plain DDP refuses.
            if trainer.world_size > 1 and settings["strategy"] in ("auto", "ddp"):
                settings["strategy"] = "ddp_find_unused_parameters_true"
                trainer = Trainer(**settings)
        except (MisconfigurationException, ValueError) as error:
            raise NerMtlError(f"bad --trainer options: {error}") from error
        return trainer

    def train(self, callbacks: Sequence[Callback] = (), export: bool = True) -> dict[str, Any] | None:
        """The run's metrics, in the first process; None in the others."""
        is_first = getattr(rank_zero_only, "rank", 0) == 0
        if not is_first:
            logging.getLogger("ner_mtl").setLevel(logging.WARNING)
        if self._is_resumed and self.folder.metrics.exists():
            log.info("%s has already finished.", self.folder.path)
            return self.folder.read_metrics() if is_first else None
        if is_first and not self._is_resumed:
            self.folder.check_empty()
        if self.options.threads:
            torch.set_num_threads(self.options.threads)
        torch.set_flush_denormal(True)

        run = Run(self.options, int(self.config.seed_everything))
        if not self.config.output:
            self.folder = RunFolder.unused()
        trainer = self._trainer(run, callbacks)
        if is_first:
            if not self._is_resumed:
                self.folder.check_empty()  # another run may have begun while the corpora were read
            self.folder.write_config(self.as_yaml())
        return run.train(trainer, self.folder, export)


def _as_list(setting: Any) -> list[Any]:
    return setting if isinstance(setting, list) else [] if setting is None else [setting]
