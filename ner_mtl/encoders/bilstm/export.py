"""The BiLSTM encoder in a model folder: a graph for words, which tagging caches, and a graph for passages."""

from pathlib import Path
from typing import Any

from ner_mtl.encoders.bilstm.lstm_graph import save_lstm_graph
from ner_mtl.encoders.bilstm.module import BiLstmEncoder
from ner_mtl.encoders.bilstm.options import BiLstmConfig
from ner_mtl.encoders.bilstm.word_graph import save_word_graph
from ner_mtl.runtime.encoders import graph_name
from ner_mtl.runtime.folder import ModelFolder
from ner_mtl.runtime.stored_features import load_word_features, save_word_features


def save_bilstm(encoder: BiLstmEncoder, folder: Path) -> dict[str, Any]:
    # int8 needs words' states to lie within ±1, as the projection's tanh makes them.
    precisions = ["int8", "fp32"] if encoder.config.word_size else ["fp32"]
    for precision in precisions:
        save_word_graph(encoder, folder / graph_name("words", precision), precision == "int8")
        save_lstm_graph(encoder, folder / graph_name("encoder", precision), precision == "int8")
    return {"kind": "bilstm", "precisions": precisions, "features": save_word_features(encoder.features, folder)}


def load_bilstm(folder: ModelFolder) -> BiLstmEncoder:
    return BiLstmEncoder(BiLstmConfig(**folder.encoder["config"]), load_word_features(folder))
