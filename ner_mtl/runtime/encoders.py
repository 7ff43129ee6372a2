"""The encoders, on ONNX Runtime. A graph takes the heads' weights as an input, so only those asked for cost time."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession

from ner_mtl.encoders.bilstm.features import WordFeatures
from ner_mtl.encoders.bilstm.word_cache import WordCache
from ner_mtl.nn.batches import batches
from ner_mtl.runtime.folder import ModelFolder
from ner_mtl.runtime.stored_features import load_subword_features, load_word_features

Lengths = NDArray[np.int32]
Scores = NDArray[np.float32]

# Sizes at which a batch's working memory stays in the processor's cache.
_WORDS_AT_ONCE, _TOKENS_AT_ONCE = 128, 384


def graph_name(part: str, precision: str) -> str:
    return f"{part}.{precision}.onnx"


def _output_size(graph: InferenceSession) -> int:
    return next(given.shape[0] for given in graph.get_inputs() if given.name == "heads")


def _encode_words(features: WordFeatures, graph: InferenceSession, words: Sequence[str]) -> NDArray:
    encoded = []
    for first in range(0, len(words), _WORDS_AT_ONCE):
        symbols, vectors = features(words[first : first + _WORDS_AT_ONCE])
        encoded += graph.run(None, {"symbols": symbols, "vectors": vectors})
    return np.concatenate(encoded) if len(encoded) > 1 else encoded[0]


class BiLstm:
    # How much text is taken at once: enough to put passages of like length together.
    group_characters = 250_000

    def __init__(self, folder: ModelFolder, precision: str, threads: int) -> None:
        words = folder.session(graph_name("words", precision), 1)
        self._encoder = folder.session(graph_name("encoder", precision), threads)
        # A bound method would make a cycle, and keep a dropped model in memory.
        self._cache = WordCache(partial(_encode_words, load_word_features(folder), words))
        self.size = _output_size(self._encoder)

    def scores(self, words: list[str], lengths: Lengths, heads: Scores) -> Scores:
        """[tokens, K] for passages joined end to end, from the heads' weights [encoder size, K]."""
        table, rows = self._cache.look_up(words)
        scores = np.empty((len(words) + 1, heads.shape[1]), np.float32)
        for places, batch_lengths in batches(lengths, _TOKENS_AT_ONCE):
            inputs = table.take(rows.take(places, mode="clip"), 0)
            scores[places] = self._encoder.run(None, {"words": inputs, "lengths": batch_lengths, "heads": heads})[0]
        return scores[:-1]

    def summarized(self, words: list[str], lengths: Lengths, heads: Scores) -> tuple[Scores, Scores]:
        """`scores`, and the same for each passage's vector, as `nn.Encoder.summarized` makes it."""
        scores, ends = self.scores(words, lengths, heads), lengths.cumsum()
        return scores, scores[ends - lengths] + scores[ends - 1]


class Transformer:
    group_characters = 2_000

    def __init__(self, folder: ModelFolder, precision: str, threads: int) -> None:
        self._features = load_subword_features(folder)
        self._encoder = folder.session(graph_name("encoder", precision), threads)
        self.size = _output_size(self._encoder)

    def scores(self, words: list[str], lengths: Lengths, heads: Scores) -> Scores:
        return self.summarized(words, lengths, heads)[0]

    def summarized(self, words: list[str], lengths: Lengths, heads: Scores) -> tuple[Scores, Scores]:
        """Each passage runs alone: a CPU gains little from a batch, and padding would change the rounding."""
        scores = []
        for first, end in pairwise([0, *lengths.cumsum().tolist()]):
            inputs = self._features([words[first:end]], with_opening=True)._asdict()
            scores.append(self._encoder.run(None, {**inputs, "heads": heads})[0][:, 0])
        return np.concatenate([own[:-1] for own in scores]), np.array([own[-1] for own in scores])


ENCODERS: dict[str, type[BiLstm | Transformer]] = {"bilstm": BiLstm, "transformer": Transformer}
