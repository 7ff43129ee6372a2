"""What tagging needs of an encoder. Nothing here imports torch."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession

from ner_mtl.runtime.folder import ModelFolder

Lengths = NDArray[np.int32]
Scores = NDArray[np.float32]


class EncoderRuntime(ABC):
    """An `Encoder` for tagging. Threads share it.

    Attributes:
        size: The length of a word's vector.
        group_characters: How much text is taken at once.
    """

    size: int
    group_characters = 250_000

    @abstractmethod
    def __init__(self, folder: ModelFolder, precision: str, threads: int) -> None: ...

    @abstractmethod
    def scores(self, words: list[str], lengths: Lengths, heads: Scores) -> Scores:
        """[tokens, K]: the words' vectors times `heads` [size, K], for passages of `lengths` joined end to end."""

    def summarized(self, words: list[str], lengths: Lengths, heads: Scores) -> tuple[Scores, Scores]:
        """`scores`, and the same for each passage's vector, as `Encoder.summarized` makes it."""
        scores, ends = self.scores(words, lengths, heads), lengths.cumsum()
        return scores, scores[ends - lengths] + scores[ends - 1]


def graph_name(part: str, precision: str) -> str:
    return f"{part}.{precision}.onnx"


def output_size(graph: InferenceSession) -> int:
    """A graph takes the heads' weights as an input, so only those asked for cost time."""
    return next(given.shape[0] for given in graph.get_inputs() if given.name == "heads")
