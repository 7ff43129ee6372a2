"""What heads need of an encoder: one vector a word."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from torch import Tensor, nn


class Encoder(nn.Module, ABC):
    """`encoder(*encoder.inputs(passages))` is [T words, B passages, output_size]."""

    output_size: int
    # Neighbouring sentences are joined into passages of up to this many tokens; with 0, each sentence is a passage.
    context: int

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
