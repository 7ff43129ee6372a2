"""Which task, and which of its passages, each step trains on."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch.utils.data import Sampler

from ner_mtl.errors import NerMtlError
from ner_mtl.training.options import DataOptions

# Passages are sorted by length within pools of this many batches: little padding, yet new batches in each epoch.
_POOL_BATCHES = 100


class Draw(NamedTuple):
    task: str
    passages: list[int]
    seed: int


class TaskSampler(Sampler[Draw]):
    """An epoch has as many tokens as all tasks together, shared out by smoothed size.

    A task's passages come in shuffled rounds that run on across epochs, so none returns before all have come. The plan
    depends only on the seed and the epoch. At each step, all processes take the same task and different passages.
    """

    def __init__(
        self, lengths: Mapping[str, NDArray], options: DataOptions, seed: int, rank: int = 0, processes: int = 1
    ) -> None:
        self.lengths, self.seed, self.rank, self.processes = lengths, seed, rank, processes
        self.epoch = 0
        shares = {
            task: options.weights.get(task, 1) * sizes.sum() ** options.smoothing for task, sizes in lengths.items()
        }
        tokens = sum(sizes.sum() for sizes in lengths.values())
        steps = max(tokens / options.batch_tokens / processes, options.min_epoch_batches)
        self.steps = {task: max(1, round(steps * share / sum(shares.values()))) for task, share in shares.items()}
        self.step_sizes = {}
        for task, sizes in lengths.items():
            if len(sizes) < processes:
                raise NerMtlError(f"{task} has fewer training passages than there are processes")
            each = min(max(1, round(options.batch_tokens / sizes.mean())), len(sizes) // processes)
            self.step_sizes[task] = each * processes

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return sum(self.steps.values())

    def _round(self, task: str, number: int) -> NDArray[np.int64]:
        """[steps, passages]: the task once through, less the few passages that would not fill a step."""
        lengths, size = self.lengths[task], self.step_sizes[task]
        rng = np.random.default_rng([self.seed, 0, number, *task.encode()])
        order = rng.permutation(len(lengths))[: len(lengths) // size * size]
        pools = np.arange(len(order)) // (size * _POOL_BATCHES)
        return rng.permutation(order[np.lexsort((lengths[order], pools))].reshape(-1, size))

    def _epoch_steps(self, task: str) -> NDArray[np.int64]:
        in_round = len(self.lengths[task]) // self.step_sizes[task]
        first_round, done = divmod(self.epoch * self.steps[task], in_round)
        rounds = range(first_round, first_round + (done + self.steps[task] - 1) // in_round + 1)
        return np.concatenate([self._round(task, number) for number in rounds])[done : done + self.steps[task]]

    def __iter__(self) -> Iterator[Draw]:
        steps = [(task, passages) for task in self.lengths for passages in self._epoch_steps(task)]
        rng = np.random.default_rng([self.seed, 1, self.epoch])
        for number in rng.permutation(len(steps)):
            task, passages = steps[number]
            yield Draw(task, passages[self.rank :: self.processes].tolist(), int(rng.integers(2**62)) + self.rank)
