"""What heads need of an encoder: one vector a word."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from torch import Tensor, nn

from ner_mtl.runtime.folder import ModelFolder


class EncoderSetup(NamedTuple):
    """What a run tells a new encoder."""

    name: str  # the options `encoder`, `vectors` and `grammar`
    vectors: str
    grammar: bool
    words: Collection[str]  # those of the training sets
    reads_last_subword: bool  # whether some head asks for that


class Encoder(nn.Module, ABC):
    """An encoder in torch: `encoder(*encoder.inputs(passages))` is [T words, B passages, output_size].

    Attributes:
        config: Its options. If they have a `context`, sentences are joined into passages of up to that many tokens.
        output_size: The length of a word's vector.
    """

    output_size: int
    kind: str  # set by the run that builds it

    def __init__(self, config: Any) -> None:
        super().__init__()
        self.config, self.context = config, getattr(config, "context", 0)

    @classmethod
    def new(cls, config: Any, setup: EncoderSetup) -> "Encoder":
        """The encoder that a run starts from."""
        return cls(config)

    @classmethod
    def load(cls, config: Any, folder: ModelFolder) -> "Encoder":
        """The saved encoder, but for its weights, which the caller loads."""
        return cls(config)

    def save(self, folder: Path) -> dict[str, Any]:
        """Write what `load` and the runtime need beside the weights. Returns entries for `ModelFolder.encoder`."""
        return {}

    def freeze_parts(self) -> None:
        """Before training, fix the weights that its options leave untrained."""

    def pretrained_parameters(self) -> Iterable[Tensor]:
        """Those that learn at `optimizer.transformer_learning_rate`."""
        return ()

    def checksums(self) -> list[int]:
        """Of what it holds beside its weights, which must not change before a run is resumed."""
        return []

    def input_length(self, words: Sequence[str]) -> int:
        """The steps that a passage takes up, by which batches are sized and sorted."""
        return len(words)

    @abstractmethod
    def inputs(self, passages: Sequence[Sequence[str]]) -> tuple[Tensor, ...]:
        """The arguments of `forward`, on the CPU, for passages of words as they stand in the text."""

    def run(self, inputs: Iterable[Tensor]) -> Tensor:
        device = next(self.parameters()).device
        return self(*(tensor.to(device) for tensor in inputs))

    def read(self, passages: Sequence[Sequence[str]]) -> Tensor:
        return self.run(self.inputs(passages))

    def summarized(self, passages: Sequence[Sequence[str]]) -> tuple[Tensor, Tensor]:
        """The words' vectors, and one for each whole passage, [B, output_size]: its two ends', added."""
        states = self.read(passages)
        return states, states[0] + states[[len(words) - 1 for words in passages], range(len(passages))]
