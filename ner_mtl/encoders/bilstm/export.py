"""The BiLSTM encoder as two ONNX graphs: one for words, which tagging caches, and one for passages.

ONNX Runtime's int8 LSTM scales inputs and states by their extremes in the batch, so a text's result would depend on
its neighbours. Both lie within ±1, so each gets two more units, pinned at -1 and 1 and read by nothing. The extremes,
and so the scales, are then the same in every batch.
"""

from functools import partial, reduce
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from torch import nn

from ner_mtl.encoders.bilstm.module import BiLstmEncoder, CharCnn
from ner_mtl.encoders.runtime import graph_name
from ner_mtl.heads.base import as_array
from ner_mtl.nn.onnx_graph import Graph, quantize_columns

# With int8, a word's state is stored as bytes: 1 to 255 for -1 to 1.
_BYTE_SCALE, _BYTE_ZERO = np.array(1 / 127, np.float32), np.array(128, np.uint8)
_PINS = np.array([-1, 1], np.float32)
_SATURATED = 30  # tanh and the logistic function of this are 1 in fp32
_ONNX_GATE_ORDER = [0, 3, 1, 2]  # input, output, forget, cell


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


def _save_word_graph(encoder: BiLstmEncoder, path: Path, int8: bool) -> None:
    graph, words, features = Graph(), encoder.words, encoder.features
    symbols = graph.input("symbols", np.int64, "words", features.width)
    vectors = graph.input("vectors", np.float32, "words", features.vectors.size)
    parts = [] if words.characters is None else _characters(graph, words.characters, symbols, features.width)
    states = graph("Concat", *parts, vectors, axis=1)
    if encoder.config.word_size:
        weights, bias = (as_array(tensor) for tensor in words.projection.parameters())
        if int8:  # the two pinned inputs
            weights, bias = np.pad(weights, ((0, 2), (0, 0))), np.append(bias, np.array([-20, 20], np.float32))
        states = graph("Tanh", graph("Add", graph("MatMul", states, weights.T), bias))
    if int8:
        states = graph("QuantizeLinear", states, _BYTE_SCALE, _BYTE_ZERO)
    graph.save(path, states, np.uint8 if int8 else np.float32, "words", "size")


def _gates(directions: tuple[nn.Module, nn.Module], name: str, pins: int) -> NDArray[np.float32]:
    """[2 directions, 4 gates, hidden + pins, inputs]"""
    weights = np.stack([as_array(lstm.get_parameter(f"{name}_l0")) for lstm in directions])
    weights = weights.reshape(2, 4, weights.shape[1] // 4, -1)[:, _ONNX_GATE_ORDER]
    return np.pad(weights, ((0, 0), (0, 0), (0, pins), (0, 0)))


def _matrix(gates: NDArray[np.float32], parts: int, pins: int) -> NDArray[np.float32]:
    """[2, 4 * hidden, inputs], with zeros for the pins that follow each of the input's `parts`."""
    by_part = gates.reshape(2, -1, parts, gates.shape[3] // parts)
    return np.pad(by_part, ((0, 0), (0, 0), (0, 0), (0, pins))).reshape(2, by_part.shape[1], -1)


def _layer(graph: Graph, directions: tuple[nn.Module, nn.Module], states: str, parts: int, pins: int) -> str:
    """[T, B, inputs] to [T, B, 2 * (hidden + pins)]"""
    inward = _matrix(_gates(directions, "weight_ih", pins), parts, pins)
    recurrent = _matrix(_gates(directions, "weight_hh", pins), 1, pins)
    bias = (_gates(directions, "bias_ih", pins) + _gates(directions, "bias_hh", pins))[..., 0]
    hidden = bias.shape[2]
    if pins:
        bias[..., -pins:] = _SATURATED
        bias[:, 3, -pins:] *= _PINS
    biases = np.pad(bias.reshape(2, -1), ((0, 0), (0, 4 * hidden)))
    settings = {"direction": "bidirectional", "hidden_size": hidden}
    if pins:
        opening = np.pad(_PINS, (hidden - pins, 0)) * np.ones((2, 1, 1), np.float32)
        shape = graph("Concat", graph("Shape", "lengths"), [1], axis=0)
        cells = graph("Expand", opening * _SATURATED, shape)
        (inward8, inward_scales), (recurrent8, recurrent_scales) = (
            quantize_columns(weights.transpose(0, 2, 1)) for weights in (inward, recurrent)
        )
        zeros = np.zeros(inward_scales.shape, np.int8)
        inputs = states, inward8, recurrent8, biases, "lengths", "", cells, ""
        scales = inward_scales, zeros, recurrent_scales, zeros
        states = graph("DynamicQuantizeLSTM", *inputs, *scales, domain="com.microsoft", **settings)
    else:
        states = graph("LSTM", states, inward, recurrent, biases, "lengths", **settings)
    return graph("Reshape", graph("Transpose", states, perm=[0, 2, 1, 3]), [0, 0, -1])


def _save_lstm_graph(encoder: BiLstmEncoder, path: Path, int8: bool) -> None:
    graph, pins = Graph(), len(_PINS) if int8 else 0
    states = graph.input("words", np.uint8 if int8 else np.float32, "T", "B", encoder.words.output_size + pins)
    graph.input("lengths", np.int32, "B")
    heads = graph.input("heads", np.float32, encoder.output_size, "K")
    if int8:
        states = graph("DequantizeLinear", states, _BYTE_SCALE, _BYTE_ZERO)
        heads = graph("Reshape", heads, [2, encoder.config.hidden_size, -1])
        heads = graph("Flatten", graph("Pad", heads, [0, 0, 0, 0, pins, 0]), axis=2)
    for number, directions in enumerate(zip(encoder.rightward, encoder.leftward, strict=True)):
        states = _layer(graph, directions, states, 2 if number else 1, pins)
    graph.save(path, graph("MatMul", states, heads), np.float32, "T", "B", "K")


def save_graphs(encoder: BiLstmEncoder, folder: Path) -> list[str]:
    """Returns their precisions. int8 needs words' states to lie within ±1, as the projection's tanh makes them."""
    precisions = ["int8", "fp32"] if encoder.config.word_size else ["fp32"]
    for precision in precisions:
        _save_word_graph(encoder, folder / graph_name("words", precision), precision == "int8")
        _save_lstm_graph(encoder, folder / graph_name("encoder", precision), precision == "int8")
    return precisions
