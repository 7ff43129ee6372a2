"""What all heads share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from ner_mtl.heads.lattice import Chain, best_tags
from ner_mtl.heads.spans import IGNORED, Integers, Mask, Mentions
from ner_mtl.nn.padding import side_by_side
from ner_mtl.nn.tracing import trace
from ner_mtl.tags import TagSet, TokenSpan

if TYPE_CHECKING:
    from ner_mtl.heads.relations.module import RelationHead


class Head(nn.Module, ABC):
    """A head in torch. It finds a task's spans in states [T words, B passages, input_size].

    Args:
        input_size: The length of a word's vector.
        tags: The task's `labels`, and its BIO tags, which `len` counts.
        config: The options of its kind.
    """

    def __init__(self, input_size: int, tags: TagSet, config: Any = None) -> None:
        super().__init__()
        self.input_size, self.tags, self.config = input_size, tags, config
        self.relations: RelationHead | None = None
        # The fold of its corpus that it trained on, as (number, folds); None for the corpus's own split.
        self.fold: tuple[int, int] | None = None

    @staticmethod
    def max_width(spans: Sequence[TokenSpan], config: Any) -> int:
        """The most tokens in a span, given those of the training set. 0 is no limit."""
        return 0

    @staticmethod
    def targets(tags: TagSet, spans: Sequence[TokenSpan], lengths: Integers, is_unknown: Mask) -> NDArray:
        """What `loss` gets: tag numbers [T, B], or with unknown tokens a mask [T, B, K] of the tags allowed."""
        joined = tags.encode(spans, int(lengths.sum()))
        return side_by_side(joined if is_unknown is None else tags.allowed(joined, is_unknown), lengths)

    @abstractmethod
    def loss(self, states: Tensor, targets: NDArray, lengths: NDArray[np.int64]) -> Tensor:
        """Summed over the batch."""

    @abstractmethod
    def mentions(self, states: Tensor, lengths: NDArray[np.int64], is_break: NDArray[np.bool_]) -> Mentions:
        """Counted through the passages, joined end to end. None carries on into a token that `is_break` marks."""

    def export(self) -> bytes | None:
        """The ONNX graph that its runtime needs, if any. By default, `forward` on "states" [tokens, input_size]."""
        return trace(self, [torch.zeros(5, self.input_size)], {"states": {0: "tokens"}}, {0: "tokens"})


class TaggingHead(Head):
    """A head that gives each word one tag. A subclass sets `emissions`, from [..., input_size] to [..., len(tags)].

    It learns by a softmax over each word's tags, and answers with the likeliest tagging that is legal in BIO.
    """

    emissions: nn.Module

    def forward(self, states: Tensor) -> Tensor:
        return self.emissions(states)

    def chain(self) -> Chain:
        return Chain.even(self.tags)

    def loss(self, states: Tensor, targets: NDArray, lengths: NDArray[np.int64]) -> Tensor:
        scores, is_token = self(states), np.arange(len(targets))[:, None] < lengths
        if targets.ndim == 2:
            return cross_entropy(scores, np.where(is_token, targets, IGNORED))
        is_barred = torch.from_numpy(~targets & is_token[..., None]).to(scores.device)
        return -scores.float().log_softmax(2).masked_fill(is_barred, -torch.inf).logsumexp(2).sum()

    def mentions(self, states: Tensor, lengths: NDArray[np.int64], is_break: NDArray[np.bool_]) -> Mentions:
        scores = self.tags.broken_at(as_array(self(states)), side_by_side(is_break, lengths))
        tags = best_tags(self.chain(), scores, lengths)
        return Mentions(*self.tags.decode(tags.T[np.arange(len(tags)) < lengths[:, None]]))


def as_array(tensor: Tensor) -> NDArray[np.float32]:
    return tensor.detach().float().cpu().numpy()


def joined(states: Tensor, lengths: NDArray[np.int64]) -> Tensor:
    """[T, B, size] to [tokens, size], passage after passage."""
    rows, steps = (np.arange(len(states)) < lengths[:, None]).nonzero()
    return states.flatten(0, 1).index_select(0, torch.from_numpy(steps * len(lengths) + rows).to(states.device))


def rare_classes(input_size: int, labels: int) -> nn.Linear:
    """Scores for "none" and each label. It starts out saying "none", as nearly every target does."""
    layer = nn.Linear(input_size, 1 + labels)
    layer.bias.data[0] = 3 + np.log(labels)
    return layer


def cross_entropy(scores: Tensor, targets: NDArray) -> Tensor:
    wanted = torch.from_numpy(targets).to(scores.device)
    return functional.cross_entropy(scores.flatten(0, -2), wanted.flatten(), ignore_index=IGNORED, reduction="sum")
