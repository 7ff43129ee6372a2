"""`WordEncoder` as an ONNX graph. With int8, a word's state is stored as bytes: 1 to 255 for -1 to 1."""

from functools import partial, reduce
from pathlib import Path

import numpy as np

from ner_mtl.encoders.bilstm.module import BiLstmEncoder, CharCnn
from ner_mtl.heads.base import as_array
from ner_mtl.nn.onnx_graph import Graph

BYTE_SCALE, BYTE_ZERO = np.array(1 / 127, np.float32), np.array(128, np.uint8)


def _characters(graph: Graph, cnn: CharCnn, symbols: str, width: int) -> list[str]:
    """A convolution is a sum of rows from a table of what each symbol adds at each place in the kernel."""
    embeddings, outputs = as_array(cnn.symbol_table()), []
    for convolution in cnn.convolutions:
        weights, bias = (as_array(tensor) for tensor in convolution.parameters())
        margin = weights.shape[2] // 2
        padded = graph("Pad", symbols, [0, margin, 0, margin])
        windows = width + 2 * margin - weights.shape[2] + 1
        terms = [
            graph("Gather", table, graph("Slice", padded, [place], [place + windows], [1]))
            for place, table in enumerate(embeddings @ weights.T)
        ]
        responses = reduce(partial(graph, "Add"), terms)
        outputs.append(graph("Relu", graph("Add", graph("ReduceMax", responses, axes=[1], keepdims=0), bias)))
    return outputs


def save_word_graph(encoder: BiLstmEncoder, path: Path, int8: bool) -> None:
    graph, words, features = Graph(), encoder.words, encoder.features
    symbols = graph.input("symbols", np.int64, "words", features.width)
    vectors = graph.input("vectors", np.float32, "words", features.vectors.size)
    parts = [] if words.characters is None else _characters(graph, words.characters, symbols, features.width)
    states = graph("Concat", *parts, vectors, axis=1)
    if encoder.config.word_size:
        weights, bias = (as_array(tensor) for tensor in words.projection.parameters())
        if int8:  # the two pinned inputs; see lstm_graph
            weights, bias = np.pad(weights, ((0, 2), (0, 0))), np.append(bias, np.array([-20, 20], np.float32))
        states = graph("Tanh", graph("Add", graph("MatMul", states, weights.T), bias))
    if int8:
        states = graph("QuantizeLinear", states, BYTE_SCALE, BYTE_ZERO)
    graph.save(path, states, np.uint8 if int8 else np.float32, "words", "size")
