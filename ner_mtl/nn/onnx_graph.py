"""Writing an ONNX graph node by node."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike, NDArray
from onnx import helper, numpy_helper

from ner_mtl.nn.tracing import OPSET

_IR_VERSION = 8


class Graph:
    def __init__(self) -> None:
        self._proto = onnx.GraphProto(name="ner_mtl")

    def input(self, name: str, dtype: DTypeLike, *shape: str | int) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._proto.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def _named(self, value: str | NDArray | list[int]) -> str:
        if isinstance(value, str):
            return value
        name = f"constant{len(self._proto.initializer)}"
        array = np.array(value, np.int64) if isinstance(value, list) else value
        self._proto.initializer.append(numpy_helper.from_array(array, name))
        return name

    def __call__(self, operator: str, *inputs: str | NDArray | list[int], **attributes: Any) -> str:
        """Add a node and return its output's name. Inputs are names or constants; "" leaves one out."""
        output = f"{operator}{len(self._proto.node)}"
        self._proto.node.append(helper.make_node(operator, list(map(self._named, inputs)), [output], **attributes))
        return output

    def save(self, path: Path, output: str, dtype: DTypeLike, *shape: str | int) -> None:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._proto.output.append(helper.make_tensor_value_info(output, kind, shape))
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("com.microsoft", 1)]
        onnx.save(helper.make_model(self._proto, opset_imports=opsets, ir_version=_IR_VERSION), path)


def quantize_columns(weights: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """[..., inputs, outputs] as integers, and each output's scale.

    They stay within ±64, as processors without VNNI add pairs of products in 16 bits, which more would overflow.
    """
    scales = np.maximum(np.abs(weights).max(-2), 1e-12) / 64
    return np.rint(weights / scales[..., None, :]).astype(np.int8), scales.astype(np.float32)
