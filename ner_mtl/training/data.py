"""The tasks' batches, for Lightning."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningDataModule
from torch.utils.data import DataLoader, Dataset

from ner_mtl.data.corpus import Corpus
from ner_mtl.encoders.base import Encoder
from ner_mtl.errors import NerMtlError
from ner_mtl.training.heldout import HeldOutBatch, held_out_batches
from ner_mtl.training.options import DataOptions
from ner_mtl.training.passages import TrainingBatch, TrainingTask
from ner_mtl.training.sampler import Draw, TaskSampler


class MultiTaskData(LightningDataModule, Dataset[TrainingBatch]):
    def __init__(
        self,
        tasks: Sequence[TrainingTask],
        encoder: Encoder,
        corpora: Sequence[Corpus],
        options: DataOptions,
        seed: int,
    ) -> None:
        super().__init__()
        self.tasks = {task.name: task for task in tasks}
        self.dev = {corpus.name: corpus.dev for corpus in corpora}
        self.options, self.seed = options, seed
        self.input_lengths = {
            task.name: np.array([encoder.input_length(passage.words) for passage in task.passages]) for task in tasks
        }
        self.fingerprint = [corpus.checksum() for corpus in corpora] + encoder.checksums()

    def __getitem__(self, draw: Draw) -> TrainingBatch:
        return self.tasks[draw.task].batch(draw.passages, self.options, draw.seed)

    def _place(self) -> tuple[int, int]:
        return (self.trainer.global_rank, self.trainer.world_size) if self.trainer else (0, 1)

    def train_dataloader(self) -> DataLoader:
        sampler = TaskSampler(self.input_lengths, self.options, self.seed, *self._place())
        # With a generator of its own, the loader leaves the random numbers of dropout alone.
        return DataLoader(self, sampler=sampler, batch_size=None, generator=torch.Generator())

    def val_dataloader(self) -> DataLoader:
        batches: list[HeldOutBatch] = []
        for name, task in self.tasks.items():
            batches += held_out_batches(name, task.tags, self.dev[name], *self._place())
        return DataLoader(batches, batch_size=None, generator=torch.Generator())  # type: ignore[arg-type]

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        """Batches hold words; the network makes its own tensors."""
        return batch

    def state_dict(self) -> dict[str, Any]:
        return {"fingerprint": self.fingerprint}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        if state_dict["fingerprint"] != self.fingerprint:
            raise NerMtlError("a corpus or the vectors file has changed since this run began; start a new run")
