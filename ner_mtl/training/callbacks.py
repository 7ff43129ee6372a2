"""What a run keeps track of from epoch to epoch. All of it is in the checkpoint."""

import logging
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint
from lightning.pytorch.plugins.io import TorchCheckpointIO
from torch import Tensor

from ner_mtl._internal.files import atomic_path
from ner_mtl.evaluation.report import Scores, headline
from ner_mtl.training.module import DEV_SCORE, MultiTaskModule

log = logging.getLogger(__name__)


class _Remembering(Callback):
    """Keeps the attributes named in `remembered` across a resume."""

    remembered: tuple[str, ...]

    def state_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.remembered}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        vars(self).update(state_dict)


class BestEpoch(_Remembering):
    """Ends training on the weights with the best dev score. Each process has its own copy, so no disk is shared."""

    remembered = ("score", "epoch", "dev_scores", "weights")

    def __init__(self) -> None:
        self.score, self.epoch = -1.0, 0
        self.dev_scores: dict[str, Scores] = {}
        self.weights: dict[str, Tensor] = {}

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert isinstance(pl_module, MultiTaskModule)
        if trainer.sanity_checking:
            return
        score = trainer.callback_metrics[DEV_SCORE].item()
        if trainer.is_global_zero:
            by_task = ", ".join(f"{task} {headline(scores)}" for task, scores in pl_module.dev_scores.items())
            scored = "on the corrections" if pl_module.options.corrections else "dev"
            log.info("epoch %d, %s: %s", trainer.current_epoch + 1, scored, by_task)
        if score >= self.score:
            self.score, self.epoch, self.dev_scores = score, trainer.current_epoch + 1, pl_module.dev_scores
            trained = ((name, weights) for name, weights in pl_module.named_parameters() if weights.requires_grad)
            self.weights = {name: weights.detach().to("cpu", copy=True) for name, weights in trained}

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        pl_module.load_state_dict(self.weights, strict=False)


class Averaging(_Remembering):
    """Validation, and so the choice of the best epoch, sees a moving average of about the last tenth of the steps.

    Without it, the best dev score is often a lucky swing of weights that are still moving. It goes after `BestEpoch`.
    """

    remembered = ("averages",)

    def __init__(self) -> None:
        self.averages: list[Tensor] = []
        self._weights: list[Tensor] = []

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._weights = [weights for weights in pl_module.parameters() if weights.requires_grad]
        self.averages = [values.detach().to(pl_module.device, copy=True) for values in self.averages or self._weights]

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        for average, weights in zip(self.averages, self._weights, strict=True):
            average.lerp_(weights.detach(), 9 / (9 + trainer.global_step))

    def _swap(self, *_: Any, **__: Any) -> None:
        for average, weights in zip(self.averages, self._weights, strict=False):  # none yet in a sanity check
            held = weights.detach().clone()
            weights.data.copy_(average)
            average.copy_(held)

    on_validation_start = on_validation_end = _swap


class Throughput(_Remembering):
    """Real tokens trained on, and the time that took: batching included, validation and checkpoints not."""

    remembered = ("tokens", "seconds", "cpu_seconds")

    def __init__(self) -> None:
        self.tokens, self.seconds, self.cpu_seconds = 0, 0.0, 0.0

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._since = perf_counter(), process_time()

    on_validation_end = on_train_epoch_start

    def on_train_batch_end(self, trainer: Trainer, pl_module: LightningModule, _: Any, batch: Any, *__: Any) -> None:
        before, self._since = self._since, (perf_counter(), process_time())
        self.seconds += self._since[0] - before[0]
        self.cpu_seconds += self._since[1] - before[1]
        self.tokens += int(batch.lengths.sum()) * trainer.world_size


class Stopping(EarlyStopping):
    def __init__(self, patience: int) -> None:
        super().__init__(DEV_SCORE, patience=patience, mode="max", strict=False)

    def on_fit_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        trainer.should_stop = self.wait_count >= self.patience  # it had stopped before it was killed

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        # Lightning validates a partial last epoch only when it is told to stop.
        trainer.should_stop |= trainer.global_step == trainer.max_steps


class LastCheckpoint(ModelCheckpoint):
    """What `--resume` reads. Lightning keeps a callback's state by class, so a user's `ModelCheckpoint` can join it."""

    def __init__(self, path: Path) -> None:
        super().__init__(path.parent, path.stem, enable_version_counter=False)


class AtomicCheckpoints(TorchCheckpointIO):
    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        # Lightning's own would hold a second copy in memory, and a third in the temporary folder.
        with atomic_path(Path(path)) as draft, draft.open("wb") as file:
            torch.save(checkpoint, file)
