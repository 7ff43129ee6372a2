"""The entity extractor of the translated-text paper: one hidden layer, and a softmax over each word's tags."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ner_mtl.heads.base import IGNORED, cross_entropy
from ner_mtl.heads.crf.module import TaggingHead
from ner_mtl.heads.lattice import Chain
from ner_mtl.heads.options import HeadConfig
from ner_mtl.tags import TagSet


class MlpHead(TaggingHead):
    """Its answer is the likeliest tagging in which every `I` follows its own label."""

    def __init__(self, input_size: int, tags: TagSet, config: HeadConfig) -> None:
        super().__init__(tags, config)
        size = config.hidden_size
        self.emissions = nn.Sequential(nn.Linear(input_size, size), nn.ReLU(), nn.Linear(size, len(tags)))

    def chain(self) -> Chain:
        return Chain.even(self.tags)

    def forward(self, states: Tensor) -> Tensor:
        return self.emissions(states)

    def loss(self, states: Tensor, tags: NDArray, lengths: NDArray[np.int64]) -> Tensor:
        """`tags` is as for `CrfHead.loss`."""
        scores, is_token = self(states), np.arange(len(tags))[:, None] < lengths
        if tags.ndim == 2:
            return cross_entropy(scores, np.where(is_token, tags, IGNORED))
        is_barred = torch.from_numpy(~tags & is_token[..., None]).to(scores.device)
        return -scores.float().log_softmax(2).masked_fill(is_barred, -torch.inf).logsumexp(2).sum()
