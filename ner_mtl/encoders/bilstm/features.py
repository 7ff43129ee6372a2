"""The BiLSTM's input for a word, which depends on that word alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ner_mtl.encoders.bilstm.characters import Alphabet
from ner_mtl.text.spelling import fold
from ner_mtl.vectors.table import WordVectors


@dataclass(frozen=True)
class WordFeatures:
    alphabet: Alphabet
    width: int
    vectors: WordVectors

    def __call__(self, words: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """Character symbols [words, width] and vectors [words, size] of words as they stand in the text."""
        folded = list(map(fold, words))
        return self.alphabet.symbols(folded, self.width), self.vectors.vectors(self.vectors.rows(folded))
