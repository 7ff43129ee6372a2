"""Options. They import no torch, so that `--help` is quick."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

from ner_mtl._internal.bounds import Count, Dropout, Positive, Range
from ner_mtl.text.sentences import MAX_SENTENCE_TOKENS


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

    flags: ClassVar = "dotted"

    char_size: Positive = 24
    case_size: Count = 8
    char_kernels: list[Positive] = field(default_factory=lambda: [3])
    char_filters: Count = 96
    word_width: Positive = 14
    word_size: Count = 94
    hidden_size: Positive = 94
    layers: Positive = 1
    dropout: Dropout = 0.2
    feature_dropout: Dropout = 0.1
    vector_dropout: Dropout = 0.1
    context: Annotated[int, Range(0, MAX_SENTENCE_TOKENS)] = 0


def conflicts(config: BiLstmConfig, run: Any) -> Iterator[tuple[str, str]]:
    if config.char_filters and not 0 < len(config.char_kernels) <= config.char_filters:
        yield "char_kernels", "--bilstm.char_kernels needs a width, and a filter for each in --bilstm.char_filters"
    if run.vectors == "none" and not config.char_filters:
        yield "char_filters", "with --vectors none and --bilstm.char_filters 0, the model would see nothing of a word"
