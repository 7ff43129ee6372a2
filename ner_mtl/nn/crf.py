"""A task's head: tag scores under a CRF that allows only legal moves."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torchcrf import CRF

from ner_mtl.lattice import Chain, best_tags, expectations
from ner_mtl.tags import TagSet


def as_array(tensor: Tensor) -> NDArray[np.float32]:
    return tensor.detach().float().cpu().numpy()


class _NegativeLogLikelihood(torch.autograd.Function):
    """The gradient is expected counts less gold counts, so no graph is built through the steps."""

    @staticmethod
    def forward(ctx: Any, tag_set: TagSet, tags: NDArray, lengths: NDArray, *scores: Tensor) -> Tensor:
        emissions, start, moves, end = map(as_array, scores)
        log_partition, by_tag, by_move = expectations(Chain(tag_set, start, moves, end), emissions, lengths)
        rows = np.arange(len(lengths))
        is_token = np.arange(len(tags))[:, None] < lengths
        gold, sources, targets = tags[is_token], tags[:-1][is_token[1:]], tags[1:][is_token[1:]]
        gold_score = emissions[is_token, gold].sum(dtype=float) + moves[sources, targets].sum(dtype=float)
        gold_score += start[tags[0]].sum() + end[tags[lengths - 1, rows]].sum()

        by_tag[is_token, gold] -= 1
        np.subtract.at(by_move, (sources, targets), 1)
        gradients = by_tag, by_tag[0].sum(0), by_move, by_tag[lengths - 1, rows].sum(0)
        ctx.gradients = [torch.from_numpy(_flushed(g)).to(like) for g, like in zip(gradients, scores, strict=True)]
        return torch.tensor(log_partition.sum() - gold_score, dtype=torch.float32, device=scores[0].device)

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, None, *(gradient * scale for gradient in ctx.gradients)


def _flushed(gradient: NDArray) -> NDArray:
    """Tiny values would become denormal numbers further down, on which processors are many times slower."""
    return gradient * (np.abs(gradient) > 1e-9)


class CrfHead(nn.Module):
    def __init__(self, input_size: int, tags: TagSet) -> None:
        super().__init__()
        self.tags = tags
        self.emissions = nn.Linear(input_size, len(tags))
        self.crf = CRF(len(tags))

    def _transitions(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.crf.start_transitions, self.crf.transitions, self.crf.end_transitions

    def chain(self) -> Chain:
        return Chain(self.tags, *map(as_array, self._transitions()))

    def loss(self, states: Tensor, tags: NDArray[np.int64], lengths: NDArray[np.int64]) -> Tensor:
        """Negative log-likelihood of tags [T, B] given states [T, B, input_size], summed over the batch."""
        return _NegativeLogLikelihood.apply(self.tags, tags, lengths, self.emissions(states), *self._transitions())

    def decode(self, states: Tensor, lengths: NDArray[np.int64]) -> list[NDArray[np.intp]]:
        """The best legal tags of each passage."""
        tags = best_tags(self.chain(), as_array(self.emissions(states)), lengths)
        return [tags[:length, row] for row, length in enumerate(lengths)]
