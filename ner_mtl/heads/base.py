"""What all heads share."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from ner_mtl.heads.options import HeadConfig
from ner_mtl.heads.spans import Mentions
from ner_mtl.tags import TagSet

if TYPE_CHECKING:
    from ner_mtl.heads.relations.module import RelationHead

IGNORED = -100  # a target that teaches nothing


class Head(nn.Module, ABC):
    """Finds a task's spans in states [T, B, size]. It carries the task's relation head, if there is one."""

    def __init__(self, tags: TagSet, config: HeadConfig | None = None) -> None:
        super().__init__()
        self.tags, self.config = tags, config
        self.relations: RelationHead | None = None
        # The fold of its corpus that it trained on, as (number, folds); None for the corpus's own split.
        self.fold: tuple[int, int] | None = None

    @abstractmethod
    def loss(self, states: Tensor, tags: NDArray, lengths: NDArray[np.int64]) -> Tensor:
        """Summed over the batch."""

    @abstractmethod
    def mentions(self, states: Tensor, lengths: NDArray[np.int64], is_break: NDArray[np.bool_]) -> Mentions:
        """Counted through the passages, joined end to end. None carries on into a token that `is_break` marks."""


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
