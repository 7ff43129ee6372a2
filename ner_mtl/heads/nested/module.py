"""A head for nested entities: it labels every span up to a width."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from ner_mtl.heads.base import Head, as_array, cross_entropy, joined, rare_classes
from ner_mtl.heads.nested.runtime import cut_at, nested_spans, span_grid
from ner_mtl.heads.options import HeadConfig
from ner_mtl.heads.spans import IGNORED, Integers, Mask, Mentions
from ner_mtl.nn.tracing import Probabilities, trace
from ner_mtl.tags import TagSet, TokenSpan

_WIDTH_SHARE, _LEAST_WIDTH, _MOST_WIDTH = 0.998, 8, 64


class NestedHead(Head):
    """A span's hidden layer adds up its first word, its last, its width, and the maximum over its words but the first.

    Each word is projected once, so a span costs only sums and the output layer.
    """

    def __init__(self, input_size: int, tags: TagSet, config: HeadConfig) -> None:
        super().__init__(input_size, tags, config)
        self.roles = nn.ModuleList(nn.Linear(input_size, config.hidden_size) for _ in ("first", "last", "inner"))
        self.widths = nn.Parameter(torch.zeros(tags.max_width, config.hidden_size))
        self.output = rare_classes(config.hidden_size, len(tags.labels))

    def forward(self, states: Tensor) -> Tensor:
        """[tokens, size] to the scores of the span grid, [widths, tokens, 1 + labels]."""
        count = states.shape[0]
        first, last, inner = (role(states) for role in self.roles)
        last, inner = (functional.pad(part, (0, 0, 0, self.tags.max_width)) for part in (last, inner))
        scores, pooled = [], torch.zeros_like(first)
        for step, width in enumerate(self.widths.to(first.dtype)):
            if step:  # a maximum, whose gradient is cheaper in this form
                pooled = pooled + (inner[step : step + count] - pooled).relu()
            scores.append(self.output((first + last[step : step + count] + pooled + width).relu()))
        return torch.stack(scores)

    @staticmethod
    def max_width(spans: Sequence[TokenSpan], config: HeadConfig) -> int:
        usual = np.quantile([end - first for first, end, _ in spans], _WIDTH_SHARE, method="higher")
        return config.max_width or int(np.clip(usual, _LEAST_WIDTH, _MOST_WIDTH))

    @staticmethod
    def targets(tags: TagSet, spans: Sequence[TokenSpan], lengths: Integers, is_unknown: Mask) -> NDArray:
        """The span grid: 1 + the label's number, or else 0, or `IGNORED` for a span that touches an unknown token."""
        grid = np.where(span_grid(lengths, tags.max_width, is_unknown), 0, IGNORED)
        firsts, ends, labels = Mentions.of([span for span in spans if span[1] - span[0] <= tags.max_width], tags.labels)
        grid[ends - firsts - 1, firsts] = labels + 1
        return grid

    def loss(self, states: Tensor, targets: NDArray, lengths: NDArray[np.int64]) -> Tensor:
        return cross_entropy(self(joined(states, lengths)), targets)

    def mentions(self, states: Tensor, lengths: NDArray[np.int64], is_break: NDArray[np.bool_]) -> Mentions:
        probabilities = as_array(self(joined(states, lengths)).float().softmax(2))
        return nested_spans(probabilities, cut_at(lengths, is_break.nonzero()[0]))[0]

    def export(self) -> bytes:
        return trace(Probabilities(self), [torch.zeros(5, self.input_size)], {"states": {0: "tokens"}}, {1: "tokens"})
