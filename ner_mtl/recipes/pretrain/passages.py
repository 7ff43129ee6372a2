"""Passages of subword ids on disk, mapped into memory and never read whole."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ner_mtl.encoders.transformer.options import MIN_WINDOW
from ner_mtl.encoders.transformer.subwords import SubwordFeatures
from ner_mtl.errors import NerMtlError
from ner_mtl.recipes.pretrain.words import Sentences

_CACHED_WORDS = 1 << 18
_WORD_PIECES = MIN_WINDOW // 4  # the smallest window holds four of the longest words


def _cut(sentences: Iterable[list[int]], room: int) -> Iterator[list[int]]:
    """One text's passages. A sentence is cut only if it is too long alone."""
    passage: list[int] = []
    for sentence in sentences:
        for first in range(0, len(sentence), room):
            part = sentence[first : first + room]
            if len(passage) + len(part) > room:
                yield passage
                passage = []
            passage += part
    yield passage


def write_passages(texts: Iterable[Sentences], features: SubwordFeatures, folder: Path) -> None:
    """Each passage has the tokenizer's opening and closing pieces, and fits `features.window`."""
    split = lru_cache(_CACHED_WORDS)(lambda word: features.word_pieces([word])[0])
    lengths: Counter[int] = Counter()

    def pieces(words: list[str]) -> list[int]:
        lengths.update(map(len, by_word := list(map(split, words))))
        return list(chain.from_iterable(by_word))

    room, end = features.window - len(features.opening) - len(features.closing), 0
    folder.mkdir()
    with (folder / "ids").open("wb") as ids, (folder / "bounds").open("wb") as bounds:
        bounds.write(array("q", [0]))
        for text in texts:
            for passage in _cut(map(pieces, text), room):
                ids.write(whole := array("i", features.opening + passage + features.closing))
                bounds.write(array("q", [end := end + len(whole)]))
    if lengths[_WORD_PIECES] > max(50, lengths.total() / 20):
        raise NerMtlError(
            f"an encoder reads {_WORD_PIECES} pieces of a word, which would cut {lengths[_WORD_PIECES]} of these "
            f"{lengths.total()} words. Put spaces between the words of Chinese or Thai; for Japanese, see --language."
        )


class Passages:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.ids = np.asarray(np.memmap(folder / "ids", np.int32, "r"))
        self._bounds = np.asarray(np.memmap(folder / "bounds", np.int64, "r"))

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def every(self, step: int, first: int = 0) -> list[NDArray[np.int32]]:
        starts, ends = self._bounds[first:-1:step].tolist(), self._bounds[first + 1 :: step].tolist()
        return [self.ids[start:end] for start, end in zip(starts, ends, strict=True)]

    def _blocks(self) -> Iterator[bytes]:
        with (self.folder / "ids").open("rb") as file:
            yield from iter(partial(file.read, 1 << 22), b"")

    def counts(self, pieces: int) -> NDArray[np.int64]:
        """How often each id occurs."""
        counts = (np.bincount(np.frombuffer(block, np.int32), minlength=pieces) for block in self._blocks())
        return sum(counts, np.zeros(pieces, np.int64))
