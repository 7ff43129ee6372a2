"""`WordEncoder` as an ONNX graph. With int8, a word's state is stored as bytes: 1 to 255 for -1 to 1."""

from pathlib import Path

import numpy as np

from ner_mtl.nn.bilstm import BiLstmEncoder, CharCnn
from ner_mtl.training.export.graph import Graph, array

BYTE_SCALE, BYTE_ZERO = np.array(1 / 127, np.float32), np.array(128, np.uint8)


def _characters(graph: Graph, cnn: CharCnn, symbols: str, width: int) -> list[str]:
    """A convolution is one matrix product over its windows, whose rounding does not depend on the batch."""
    table, outputs = array(cnn.symbol_table()), []
    for convolution in cnn.convolutions:
        weights, bias = (array(tensor) for tensor in convolution.parameters())
        filters, size, kernel = weights.shape
        margin = kernel // 2
        windows = np.arange(width + 2 * margin - kernel + 1)[:, None] + np.arange(kernel)
        padded = graph("Pad", symbols, [0, margin, 0, margin])
        inputs = graph("Gather", table, graph("Gather", padded, windows, axis=1))
        inputs = graph("Reshape", inputs, [0, 0, kernel * size])
        responses = graph("MatMul", inputs, weights.T.reshape(-1, filters))
        outputs.append(graph("Relu", graph("Add", graph("ReduceMax", responses, axes=[1], keepdims=0), bias)))
    return outputs


def save_word_graph(encoder: BiLstmEncoder, path: Path, int8: bool) -> None:
    graph, words, features = Graph(), encoder.words, encoder.features
    symbols = graph.input("symbols", np.int64, "words", features.width)
    vectors = graph.input("vectors", np.float32, "words", features.vectors.size)
    parts = [] if words.characters is None else _characters(graph, words.characters, symbols, features.width)
    states = graph("Concat", *parts, vectors, axis=1)
    if encoder.config.word_size:
        weights, bias = (array(tensor) for tensor in words.projection.parameters())
        if int8:  # the two pinned inputs; see lstm_graph
            weights, bias = np.pad(weights, ((0, 2), (0, 0))), np.append(bias, np.array([-20, 20], np.float32))
        states = graph("Tanh", graph("Add", graph("MatMul", states, weights.T), bias))
    if int8:
        states = graph("QuantizeLinear", states, BYTE_SCALE, BYTE_ZERO)
    graph.save(path, states, np.uint8 if int8 else np.float32, "words", "size")
