"""The BiLSTM encoder on ONNX Runtime."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession

from ner_mtl.encoders.bilstm.features import WordFeatures
from ner_mtl.encoders.bilstm.word_cache import WordCache
from ner_mtl.encoders.runtime import EncoderRuntime, Lengths, Scores, graph_name, output_size
from ner_mtl.nn.batches import batches
from ner_mtl.runtime.folder import ModelFolder

# Sizes at which a batch's working memory stays in the processor's cache.
_WORDS_AT_ONCE, _TOKENS_AT_ONCE = 128, 384


def _encode_words(features: WordFeatures, graph: InferenceSession, words: Sequence[str]) -> NDArray:
    encoded = []
    for first in range(0, len(words), _WORDS_AT_ONCE):
        symbols, vectors = features(words[first : first + _WORDS_AT_ONCE])
        encoded += graph.run(None, {"symbols": symbols, "vectors": vectors})
    return np.concatenate(encoded) if len(encoded) > 1 else encoded[0]


class BiLstmRuntime(EncoderRuntime):
    def __init__(self, folder: ModelFolder, precision: str, threads: int) -> None:
        words = folder.session(graph_name("words", precision), 1)
        self._encoder = folder.session(graph_name("encoder", precision), threads)
        # A bound method would make a cycle, and keep a dropped model in memory.
        self._cache = WordCache(partial(_encode_words, WordFeatures.load(folder), words))
        self.size = output_size(self._encoder)

    def scores(self, words: list[str], lengths: Lengths, heads: Scores) -> Scores:
        table, rows = self._cache.look_up(words)
        scores = np.empty((len(words) + 1, heads.shape[1]), np.float32)
        for places, batch_lengths in batches(lengths, _TOKENS_AT_ONCE):
            inputs = table.take(rows.take(places, mode="clip"), 0)
            scores[places] = self._encoder.run(None, {"words": inputs, "lengths": batch_lengths, "heads": heads})[0]
        return scores[:-1]
