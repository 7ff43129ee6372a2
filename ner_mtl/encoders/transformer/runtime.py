"""A transformer encoder on ONNX Runtime."""

from itertools import pairwise

import numpy as np

from ner_mtl.encoders.runtime import EncoderRuntime, Lengths, Scores, graph_name, output_size
from ner_mtl.encoders.transformer.subwords import SubwordFeatures
from ner_mtl.runtime.folder import ModelFolder


class TransformerRuntime(EncoderRuntime):
    group_characters = 2_000

    def __init__(self, folder: ModelFolder, precision: str, threads: int) -> None:
        self._features = SubwordFeatures.load(folder)
        self._encoder = folder.session(graph_name("encoder", precision), threads)
        self.size = output_size(self._encoder)

    def scores(self, words: list[str], lengths: Lengths, heads: Scores) -> Scores:
        return self.summarized(words, lengths, heads)[0]

    def summarized(self, words: list[str], lengths: Lengths, heads: Scores) -> tuple[Scores, Scores]:
        """Each passage runs alone: a CPU gains little from a batch, and padding would change the rounding."""
        scores = []
        for first, end in pairwise([0, *lengths.cumsum().tolist()]):
            inputs = self._features([words[first:end]], with_opening=True)._asdict()
            scores.append(self._encoder.run(None, {**inputs, "heads": heads})[0][:, 0])
        return np.concatenate([own[:-1] for own in scores]), np.array([own[-1] for own in scores])
