"""The BiLSTM's input for a word, which depends on that word alone."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file

from ner_mtl.encoders.bilstm.characters import Alphabet
from ner_mtl.errors import InputError
from ner_mtl.runtime.folder import ModelFolder
from ner_mtl.text.spelling import fold
from ner_mtl.vectors.navec import navec_codes, navec_path
from ner_mtl.vectors.table import WordVectors

VECTORS = "vectors.safetensors"


def _whole_table(arrays: dict[str, NDArray]) -> NDArray:
    """The shipped model holds only its own columns, and says which row of Navec goes before each."""
    if "navec_rows" not in arrays:
        return arrays["table"]
    codes = navec_codes()
    if zlib.crc32(codes.data) != arrays["navec_crc32"][0]:
        raise InputError(navec_path(), "not the vectors that the model was trained with; reinstall natasha 1.6")
    table = np.empty((len(arrays["table"]), codes.shape[1] + arrays["table"].shape[1]), np.uint8)
    table[:, : codes.shape[1]], table[:, codes.shape[1] :] = codes.take(arrays["navec_rows"], 0), arrays["table"]
    return table


@dataclass(frozen=True)
class WordFeatures:
    alphabet: Alphabet
    width: int
    vectors: WordVectors

    def __call__(self, words: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """Character symbols [words, width] and vectors [words, size] of words as they stand in the text."""
        folded = list(map(fold, words))
        return self.alphabet.symbols(folded, self.width), self.vectors.vectors(self.vectors.rows(folded))

    def save(self, folder: Path) -> dict[str, Any]:
        """Returns what the manifest says of them."""
        arrays = {"words": np.frombuffer("\n".join(self.vectors.words).encode(), np.uint8), "table": self.vectors.table}
        if self.vectors.centroids is not None:
            arrays["centroids"] = self.vectors.centroids
        save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, folder / VECTORS)
        return {"letters": self.alphabet.letters, "width": self.width}

    @classmethod
    def load(cls, folder: ModelFolder) -> Self:
        arrays, settings = folder.arrays(VECTORS), folder.encoder["features"]
        table = _whole_table(arrays)
        vectors = WordVectors(str(arrays["words"].data, "utf-8").split("\n"), table, arrays.get("centroids"))
        return cls(Alphabet(settings["letters"]), settings["width"], vectors)
