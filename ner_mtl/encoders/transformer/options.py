"""Options. They import no torch, so that `--help` is quick."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

from ner_mtl._internal.bounds import Count, Dropout, Positive, Range
from ner_mtl.text.sentences import MAX_SENTENCE_TOKENS

MAX_WORD_PIECES = 16
MIN_WINDOW = 4 * MAX_WORD_PIECES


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

    flags: ClassVar = "dotted"

    context: Annotated[int, Range(0, MAX_SENTENCE_TOKENS)] = 96
    window: Annotated[int, Range(MIN_WINDOW)] = 512
    dropout: Dropout = 0.1
    attention_dropout: Dropout = 0.0
    frozen_layers: Count = 0
    freeze_embeddings: bool = True
    subword: Literal["first", "last"] | None = None
    layers: Positive | None = None
    lstm_size: Count = 0
    frozen: bool = False


def conflicts(config: TransformerConfig, run: Any) -> Iterator[tuple[str, str]]:
    if config.frozen and (run.data.swap_mentions or run.data.lowercase or run.data.uppercase or run.data.unpunctuated):
        advice = "pass --data.swap_mentions 0, and no other augmentation"
        yield "frozen", f"--transformer.frozen reads each passage once, so passages cannot vary: {advice}"
