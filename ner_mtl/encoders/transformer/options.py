"""Options. They import no torch, so that `--help` is quick."""

from dataclasses import dataclass
from typing import Literal


@dataclass
class TransformerConfig:
    """A transformer encoder.

    Args:
        context: Join neighbouring sentences up to this many tokens. 0 reads each sentence alone.
        window: Most subwords in one pass, or the model's own limit if lower. Longer passages get overlapping windows.
        dropout: Dropout on the word vectors.
        attention_dropout: Dropout on attention weights. At 0, a CPU can use its fused attention kernel.
        frozen_layers: Layers, from the bottom, that are not trained.
        freeze_embeddings: Leave the embeddings untrained. They are half of a multilingual model's weights.
        subword: The piece that stands for a word. By default the first, or the last if a task has the mlp head.
        layers: Keep only this many layers, from the bottom.
        lstm_size: Units in each direction of a BiLSTM on top. 0 adds none.
        frozen: Train none of the transformer, and keep each passage's vectors in memory, so that it is read only once.
    """

    context: int = 96
    window: int = 512
    dropout: float = 0.1
    attention_dropout: float = 0.0
    frozen_layers: int = 0
    freeze_embeddings: bool = True
    subword: Literal["first", "last"] | None = None
    layers: int | None = None
    lstm_size: int = 0
    frozen: bool = False
