"""Options. They import no torch, so that `--help` is quick."""

from dataclasses import dataclass, field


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
