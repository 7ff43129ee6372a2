"""An encoder's features as a model folder holds them. Each `save` returns what the manifest says of them."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file
from tokenizers import Tokenizer

from ner_mtl.encoders.bilstm.characters import Alphabet
from ner_mtl.encoders.bilstm.features import WordFeatures
from ner_mtl.encoders.transformer.subwords import SubwordFeatures
from ner_mtl.errors import InputError
from ner_mtl.runtime.folder import ModelFolder
from ner_mtl.vectors.navec import navec_codes, navec_path
from ner_mtl.vectors.table import WordVectors

VECTORS, _TOKENIZER = "vectors.safetensors", "tokenizer.json"


def save_word_features(features: WordFeatures, folder: Path) -> dict[str, Any]:
    vectors = features.vectors
    arrays = {"words": np.frombuffer("\n".join(vectors.words).encode(), np.uint8), "table": vectors.table}
    if vectors.centroids is not None:
        arrays["centroids"] = vectors.centroids
    save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, folder / VECTORS)
    return {"letters": features.alphabet.letters, "width": features.width}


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


def load_word_features(folder: ModelFolder) -> WordFeatures:
    arrays, settings = folder.arrays(VECTORS), folder.encoder["features"]
    table = _whole_table(arrays)
    vectors = WordVectors(str(arrays["words"].data, "utf-8").split("\n"), table, arrays.get("centroids"))
    return WordFeatures(Alphabet(settings["letters"]), settings["width"], vectors)


def save_subword_features(features: SubwordFeatures, folder: Path) -> dict[str, Any]:
    features.tokenizer.save(str(folder / _TOKENIZER), pretty=False)
    return {name: getattr(features, name) for name in ("window", "padding_id", "unknown_id", "space_id", "reads_last")}


def load_subword_features(folder: ModelFolder) -> SubwordFeatures:
    return SubwordFeatures(Tokenizer.from_file(str(folder.file(_TOKENIZER))), **folder.encoder["features"])
