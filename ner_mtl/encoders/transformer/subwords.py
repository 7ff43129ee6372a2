"""A transformer's input: subwords in overlapping windows, and the place of each word in them."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from ner_mtl.encoders.transformer.options import MAX_WORD_PIECES
from ner_mtl.nn.padding import side_by_side
from ner_mtl.runtime.folder import ModelFolder
from ner_mtl.text.spelling import clean

_MAX_WORD_LETTERS = 64
_TOKENIZER = "tokenizer.json"


class SubwordBatch(NamedTuple):
    input_ids: NDArray[np.int64]  # [windows, pieces]
    attention_mask: NDArray[np.int64]  # [windows, pieces]
    word_places: NDArray[np.int64]  # [T, B]: the piece that stands for each word, counted through all windows


class SubwordFeatures:
    def __init__(
        self,
        tokenizer: Tokenizer,
        window: int,
        padding_id: int,
        unknown_id: int,
        space_id: int | None = None,
        reads_last: bool = False,
    ) -> None:
        """`window` counts pieces, the tokenizer's opening and closing ones included.

        `space_id` is SentencePiece's bare space. Before a punctuation mark it is dropped, as real text has none there.
        `reads_last` makes a word's last piece stand for it, in place of its first.
        """
        self.tokenizer, self.window, self.padding_id, self.unknown_id = tokenizer, window, padding_id, unknown_id
        self.space_id, self.reads_last = space_id, reads_last
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # "[SEP]" in a text is only text
        probe = tokenizer.encode(["a"], is_pretokenized=True)
        inner = [place for place, word in enumerate(probe.word_ids) if word is not None]
        self.opening, self.closing = probe.ids[: inner[0]], probe.ids[inner[-1] + 1 :]

    def save(self, folder: Path) -> dict[str, Any]:
        """Returns what the manifest says of them."""
        self.tokenizer.save(str(folder / _TOKENIZER), pretty=False)
        return {name: getattr(self, name) for name in ("window", "padding_id", "unknown_id", "space_id", "reads_last")}

    @classmethod
    def load(cls, folder: ModelFolder) -> Self:
        return cls(Tokenizer.from_file(str(folder.file(_TOKENIZER))), **folder.encoder["features"])

    def word_pieces(self, words: Sequence[str]) -> list[list[int]]:
        """A word that yields none becomes the unknown piece."""
        cleaned = [clean(word)[:_MAX_WORD_LETTERS] for word in words]
        encoding = self.tokenizer.encode(cleaned, is_pretokenized=True, add_special_tokens=False)
        by_word: list[list[int]] = [[] for _ in words]
        for piece, word in zip(encoding.ids, encoding.word_ids, strict=True):
            word = word or 0  # only special pieces have no word, and there are none
            if piece != self.space_id or cleaned[word][:1].isalnum():
                by_word[word].append(piece)
        return [pieces[:MAX_WORD_PIECES] or [self.unknown_id] for pieces in by_word]

    def __call__(self, passages: Sequence[Sequence[str]], with_opening: bool = False) -> SubwordBatch:
        """`with_opening` adds a row to `word_places`, and pads each passage with its opening piece, such as [CLS]."""
        room = self.window - len(self.opening) - len(self.closing)
        overlap = room // 4
        stride = room - overlap
        windows: list[list[int]] = []
        word_windows, word_columns = [], []
        for words in passages:
            by_word = self.word_pieces(words)
            pieces, bounds = list(chain.from_iterable(by_word)), np.cumsum([0, *map(len, by_word)])
            read = bounds[1:] - 1 if self.reads_last else bounds[:-1]
            starts = range(0, max(len(pieces) - overlap, 1), stride)
            # Two windows share their overlap at its middle, so every word has context on both sides.
            chosen = np.clip((read - overlap // 2) // stride, 0, len(starts) - 1)
            word_windows.append(len(windows) + chosen)
            word_columns.append(read - chosen * stride + len(self.opening))
            windows += [self.opening + pieces[start : start + room] + self.closing for start in starts]
        sizes = np.array([len(window) for window in windows])
        mask = np.arange(sizes.max()) < sizes[:, None]
        input_ids = np.full(mask.shape, self.padding_id, np.int64)
        input_ids[mask] = np.concatenate(windows)
        places = np.concatenate(word_windows) * mask.shape[1] + np.concatenate(word_columns)
        lengths = np.array([len(words) for words in passages])
        if with_opening:
            firsts = places[lengths.cumsum() - lengths]
            places, lengths = np.insert(places, lengths.cumsum(), firsts - firsts % mask.shape[1]), lengths + 1
        places = side_by_side(places, lengths)
        return SubwordBatch(input_ids, mask.astype(np.int64), places)
