"""The training command's options, through LightningCLI."""

import gc
import logging
import warnings
from collections.abc import Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import torch
from jsonargparse import Namespace
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI
from lightning.pytorch.utilities import rank_zero_only

from ner_mtl._internal.old_options import blaming_configs, parse_or_refuse
from ner_mtl.errors import NerMtlError
from ner_mtl.run_folder import RunFolder
from ner_mtl.training.folds import OnStart, fold_tasks, mean_metrics
from ner_mtl.training.limits import check_options
from ner_mtl.training.options import RunOptions
from ner_mtl.training.parser import FULL_HELP, PARSER_SETTINGS, add_run_arguments
from ner_mtl.training.run import Run
from ner_mtl.training.trainer import TRAINER_DEFAULTS, make_trainer

log = logging.getLogger(__name__)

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
        super().__init__(
            LightningModule,
            run=False,
            auto_configure_optimizers=False,
            save_config_callback=None,
            seed_everything_default=1,
            load_from_checkpoint_support=False,
            parser_kwargs=dict(PARSER_SETTINGS),
        )

    def add_core_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        add_run_arguments(parser)
        parser.add_argument(FULL_HELP, action="help", help="Show this help, and exit.")
        parser.add_lightning_class_args(Trainer, "trainer")
        parser.set_defaults({f"trainer.{key}": value for key, value in TRAINER_DEFAULTS.items()})

    def parse_arguments(self, parser: LightningArgumentParser, args: object) -> None:
        parse = partial(parse_or_refuse, parser)
        with blaming_configs(parser, self._arguments, parse):
            self.config = parse(self._arguments)
        if not 0 <= self.config.seed_everything < 2**32:
            raise NerMtlError("--seed_everything must be from 0 to 2^32 - 1")
        if self.config.resume and not self.config.output:
            raise NerMtlError("--resume needs the run's folder as --output")
        self.folder = RunFolder(Path(self.config.output)) if self.config.output else RunFolder.unused()
        self._is_resumed = self.config.resume and self.folder.config.exists()
        if self._is_resumed:
            self.config = parse(["--config", str(self.folder.config)])
            saved = self.essentials()
            self.config = parse(["--config", str(self.folder.config), *self._arguments])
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
        if self.options.folds:
            return self._cross_validate(callbacks, export, is_first)
        if self.options.threads:
            torch.set_num_threads(self.options.threads)
        torch.set_flush_denormal(True)

        run = Run(self.options, int(self.config.seed_everything))
        if not self.config.output:
            self.folder = RunFolder.unused()
        trainer = make_trainer(vars(self.config_init.trainer), run, self.folder, callbacks)
        if is_first:
            if not self._is_resumed:
                self.folder.check_empty()  # another run may have begun while the corpora were read
            self.folder.write_config(self.as_yaml())
        return run.train(trainer, self.folder, export)

    def _cross_validate(self, callbacks: Sequence[Callback], export: bool, is_first: bool) -> dict[str, Any] | None:
        """Each fold is a run of its own, in a folder inside this one's."""
        own = [f"--config={self.folder.config}"] if self._is_resumed else []
        results, each_fold = [], fold_tasks(self.options)

        def begin() -> None:
            self.folder.write_config(self.as_yaml())
            self.folder.hold_to_corpora(each_fold[0])

        if self._is_resumed:
            self.folder.hold_to_corpora(each_fold[0])

        for number, tasks in enumerate(each_fold, 1):
            gc.collect()  # the last fold's network and optimiser
            log.info("fold %d of %d", number, self.options.folds)
            flags = [f"--tasks={tasks}", "--folds=null", f"--output={self.folder.fold(number).path}", "--resume"]
            results.append(TrainingCLI([*own, *self._arguments, *flags]).train([OnStart(begin), *callbacks], export))
        if not is_first:
            return None
        self.folder.write_metrics(metrics := mean_metrics([result for result in results if result]))
        return metrics
