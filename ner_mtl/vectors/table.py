"""Frozen word vectors: Navec, or any word2vec or fastText file."""

import re
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ner_mtl.errors import InputError
from ner_mtl.text.spelling import fold
from ner_mtl.vectors.files import read_vectors
from ner_mtl.vectors.navec import open_navec

# Every table is scaled to Navec's spread, so that one set of hyperparameters serves all.
_SPREAD = 0.3
_POS_SUFFIX = re.compile("(?<=.)_[A-Z]+$")


class WordVectors:
    """Row 0 stands for unknown words, and its vector is zero.

    `table` holds the vectors, or with `centroids` [parts, 256, part size] their product-quantised codes.
    """

    def __init__(self, words: Sequence[str], table: NDArray, centroids: NDArray[np.float32] | None = None) -> None:
        self.words, self.table, self.centroids = words, table, centroids
        self.size: int = table.shape[1] * (1 if centroids is None else centroids.shape[2])

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    @cached_property
    def _flat_centroids(self) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """All parts' centroids and a zero, and what to add to the codes of an unknown word and of a known one."""
        assert self.centroids is not None
        parts, count, part_size = self.centroids.shape
        offsets = np.stack([np.full(parts, parts * count), np.arange(parts) * count])
        return np.pad(self.centroids.reshape(-1, part_size), ((0, 1), (0, 0))), offsets

    def rows(self, folded_words: Sequence[str]) -> NDArray[np.int64]:
        found = map(self._row_of.get, map(str.lower, folded_words), repeat(0))
        return np.fromiter(found, np.int64, len(folded_words))

    def vectors(self, rows: NDArray[np.int64]) -> NDArray[np.float32]:
        """[words, size]"""
        if self.centroids is None:
            return self.table[rows].astype(np.float32)
        centroids, offsets = self._flat_centroids
        codes = self.table.take(rows, 0) + offsets.take(np.sign(rows), 0)
        return centroids.take(codes, 0, mode="clip").reshape(len(rows), self.size)


def _by_folded_word(words: Sequence[str], table: NDArray, centroids: NDArray[np.float32] | None = None) -> WordVectors:
    """Of the words that fold to one spelling, the first keeps its vector."""
    row_of = {"": 0}
    for row, word in enumerate(words):
        row_of.setdefault(fold(word).lower().replace("\n", " "), row)
    table = table[list(row_of.values())]
    table[0] = 0
    return WordVectors(list(row_of), table, centroids)


@cache
def _load_navec() -> WordVectors:
    navec, by_frequency = open_navec()
    words = [navec.vocab.words[row] for row in by_frequency]
    return _by_folded_word(words, navec.pq.indexes[by_frequency], navec.pq.codes.copy())


def _load_file(path: Path) -> WordVectors:
    words, table = read_vectors(path)
    with np.errstate(all="ignore"):
        table = (table * (_SPREAD / table.std())).astype(np.float16)
    if not np.isfinite(table).all() or not table.any():
        raise InputError(path, "the numbers in the vectors are all the same, or not all finite")
    return _by_folded_word([_POS_SUFFIX.sub("", word) for word in words], table)


def load_vectors(source: str) -> WordVectors:
    """`navec`, `none`, or the path of a word2vec or fastText file."""
    if source == "navec":
        return _load_navec()
    if source == "none":
        return WordVectors([""], np.zeros((1, 0), np.float16))
    if not Path(source).is_file():
        raise InputError(source, "no such file. Vectors are `navec`, `none`, or a word2vec or fastText file.")
    return _load_file(Path(source).resolve())
