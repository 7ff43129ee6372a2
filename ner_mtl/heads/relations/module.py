"""The relation extractor of the translated-text paper, and what we add to it of a pair's structure."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from ner_mtl.heads.base import as_array, rare_classes
from ner_mtl.heads.options import HeadConfig
from ner_mtl.heads.relations.pairs import Candidates, PairInputs
from ner_mtl.heads.relations.structure import structure_sizes
from ner_mtl.heads.spans import Mentions
from ner_mtl.nn.dropout import Dropout
from ner_mtl.nn.tracing import Probabilities, trace
from ner_mtl.tags import TagSet

_BETWEEN_SIZE, _DROPOUT = 64, 0.15


def _rows(table: Tensor, numbers: Tensor) -> Tensor:
    return table.index_select(0, numbers.flatten()).view(*numbers.shape, table.shape[1])


class RelationHead(nn.Module):
    """An MLP over both entities, their product and the sentence's vector.

    An entity is its first word, its last, their mean and its type. The MLP's first layer is split by input, so that
    only the product is multiplied for each pair.
    """

    def __init__(self, input_size: int, tags: TagSet, config: HeadConfig) -> None:
        super().__init__()
        assert tags.relations
        self.config, size = config, config.hidden_size
        self.span, self.types = nn.Linear(3 * input_size, size), nn.Embedding(len(tags.labels), size)
        self.head, self.tail, self.product = (nn.Linear(size, size) for _ in range(3))
        self.sentence = nn.Linear(input_size, size)
        nn.init.normal_(self.types.weight, std=0.3)
        if config.pair_structure:
            self.word, self.between = nn.Linear(input_size, _BETWEEN_SIZE), nn.Linear(_BETWEEN_SIZE, size)
            self.structure = nn.Embedding(sum(structure_sizes(tags)), size)
            nn.init.normal_(self.structure.weight, std=0.1)
        self.dropout = Dropout(_DROPOUT)
        self.output = rare_classes(size, len(tags.relations.labels))

    def forward(self, states: Tensor, summaries: Tensor, *inputs: Tensor) -> Tensor:
        """From [tokens, size], [passages, size] and `PairInputs`, to scores [pairs, 1 + labels]."""
        words, lasts, types, passages, heads, tails, between, structure = inputs
        states = functional.pad(states, (0, 0, 1, 0))
        mean = _rows(states, words).sum(1) / words.clamp(max=1).sum(1, keepdim=True)
        spans = self.span(torch.cat([_rows(states, words[:, 0]), mean, _rows(states, lasts)], 1))
        entities = self.dropout((spans + self.types(types)).tanh())
        as_head = self.head(entities) + self.sentence(_rows(summaries, passages))
        hidden = _rows(as_head, heads) + _rows(self.tail(entities), tails)
        hidden = hidden + self.product(_rows(entities, heads) * _rows(entities, tails))
        if self.config.pair_structure:
            signals = functional.pad(self.word(states[1:]).relu(), (0, 0, 1, 0))
            hidden = hidden + self.between(_rows(signals, between).max(1).values)
            hidden = hidden + _rows(self.structure.weight, structure).sum(1)
        return self.output(self.dropout(hidden.relu()))

    def scores(self, states: Tensor, summaries: Tensor, *inputs: NDArray) -> Tensor:
        return self(states, summaries, *(torch.from_numpy(array).to(states.device) for array in inputs))

    def probabilities(self, states: Tensor, summaries: Tensor, *inputs: NDArray) -> NDArray:
        return as_array(self.scores(states, summaries, *inputs).float().softmax(1))

    def export(self, tags: TagSet) -> bytes:
        assert tags.relations
        head, tail = tags.relations.type_pairs[0]
        mentions, ends = Mentions.of([(0, 2, head), (4, 5, tail)], tags.labels), np.array([5])
        pairs = map(torch.from_numpy, Candidates(tags, mentions, ends, ends).inputs()[1])
        example = [*(torch.zeros(rows, self.sentence.in_features) for rows in (5, 1)), *pairs]
        axes = {"states": {0: "tokens"}, "summaries": {0: "passages"}}
        axes |= {name: {0: "entities" if name.startswith("entity") else "pairs"} for name in PairInputs._fields}
        axes["entity_words"][1] = "words"
        return trace(Probabilities(self), example, axes, {0: "pairs"})
