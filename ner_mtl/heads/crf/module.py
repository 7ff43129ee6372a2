"""A task's head: tag scores under a CRF that allows only legal moves."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torchcrf import CRF

from ner_mtl.heads.base import TaggingHead, as_array
from ner_mtl.heads.lattice import Chain, Expectations, expectations
from ner_mtl.tags import TagSet


def _gold_counts(chain: Chain, emissions: NDArray, tags: NDArray, lengths: NDArray) -> Expectations:
    """Over the paths that the labels allow: one for tags [T, B], and all that fit a mask [T, B, K]."""
    if tags.ndim == 3:
        return expectations(chain, np.where(tags, emissions, -np.inf), lengths)
    is_token = np.arange(len(tags))[:, None] < lengths
    gold, sources, targets = tags[is_token], tags[:-1][is_token[1:]], tags[1:][is_token[1:]]
    score = emissions[is_token, gold].sum(dtype=float) + chain.moves[sources, targets].sum(dtype=float)
    score += chain.start[tags[0]].sum() + chain.end[tags[lengths - 1, np.arange(len(lengths))]].sum()
    by_tag, by_move = np.zeros(emissions.shape, np.int8), np.zeros(chain.moves.shape)
    by_tag[is_token, gold] = 1
    np.add.at(by_move, (sources, targets), 1)
    return Expectations(np.array([score]), by_tag, by_move)  # type: ignore[arg-type]


class _NegativeLogLikelihood(torch.autograd.Function):
    """The gradient is expected counts less gold counts, so no graph is built through the steps."""

    @staticmethod
    def forward(ctx: Any, tag_set: TagSet, tags: NDArray, lengths: NDArray, *scores: Tensor) -> Tensor:
        emissions, start, moves, end = map(as_array, scores)
        chain = Chain(tag_set, start, moves, end)
        log_partition, by_tag, by_move = expectations(chain, emissions, lengths)
        gold = _gold_counts(chain, emissions, tags, lengths)
        by_tag -= gold.tags
        gradients = by_tag, by_tag[0].sum(0), by_move - gold.moves, by_tag[lengths - 1, np.arange(len(lengths))].sum(0)
        ctx.gradients = [torch.from_numpy(_flushed(g)).to(like) for g, like in zip(gradients, scores, strict=True)]
        loss = log_partition.sum() - gold.log_partition.sum()
        return torch.tensor(loss, dtype=torch.float32, device=scores[0].device)

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, None, *(gradient * scale for gradient in ctx.gradients)


def _flushed(gradient: NDArray) -> NDArray:
    """Tiny values would become denormal numbers further down, on which processors are many times slower."""
    return gradient * (np.abs(gradient) > 1e-9)


class CrfHead(TaggingHead):
    def __init__(self, input_size: int, tags: TagSet, config: Any = None) -> None:
        super().__init__(input_size, tags)
        self.emissions = nn.Linear(input_size, len(tags))
        self.crf = CRF(len(tags))

    def _transitions(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.crf.start_transitions, self.crf.transitions, self.crf.end_transitions

    def chain(self) -> Chain:
        return Chain(self.tags, *map(as_array, self._transitions()))

    def loss(self, states: Tensor, targets: NDArray, lengths: NDArray[np.int64]) -> Tensor:
        """Negative log-likelihood. With a mask for `targets`, the paths that it allows are summed."""
        return _NegativeLogLikelihood.apply(self.tags, targets, lengths, self(states), *self._transitions())

    def export(self) -> None:
        return None
