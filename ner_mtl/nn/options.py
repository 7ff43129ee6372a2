"""The settings of encoders and heads. They import no torch, so that `--help` is quick."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass
class BiLstmConfig:
    """The BiLSTM encoder.

    Args:
        char_size: Size of a character's embedding.
        case_size: Size of the embedding of a character's letter case.
        char_kernels: Kernel widths of the character CNN.
        char_filters: The CNN's outputs, shared out among the kernels. 0 leaves characters out.
        word_width: Characters read of a word; a longer one loses its middle.
        word_size: Size that a word's features are projected to. 0 feeds them to the LSTM as they are.
        hidden_size: LSTM units in each direction. Tagging is fastest when both sizes are 2 below a multiple of 16.
        layers: LSTM layers.
        dropout: Dropout before and after each LSTM layer.
        feature_dropout: Dropout before the projection.
        vector_dropout: Share of words whose vector is hidden in training, as if unknown.
        context: Join neighbouring sentences up to this many tokens. 0 reads each sentence alone.
    """

    char_size: int = 24
    case_size: int = 8
    char_kernels: list[int] = field(default_factory=lambda: [3])
    char_filters: int = 96
    word_width: int = 14
    word_size: int = 94
    hidden_size: int = 94
    layers: int = 1
    dropout: float = 0.2
    feature_dropout: float = 0.1
    vector_dropout: float = 0.1
    context: int = 0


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


@dataclass
class HeadConfig:
    """The mlp, nested and relation heads. A head from --init keeps its own settings.

    Args:
        hidden_size: Units in a head's hidden layer.
        max_width: Most words in a nested entity. By default, enough for 99.8% of those in training, from 8 to 64.
        reach: An entity is paired with this many entities on each side of it in its sentence.
        pair_structure: Tell the relation head of distance, direction, nesting and words between, unlike the paper.
        relation_weight: Factor on the relations' loss, where that of the entities is 1.
    """

    hidden_size: int = 192
    max_width: int | None = None
    reach: int = 24
    pair_structure: bool = True
    relation_weight: float = 1.0
