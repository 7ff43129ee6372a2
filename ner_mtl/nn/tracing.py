"""A torch module as an ONNX graph."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ner_mtl.nn.onnx_graph import OPSET

Axes = dict[str, dict[int, str]]


def trace(module: nn.Module, example: Sequence[Tensor], inputs: Axes, output: dict[int, str], **options: Any) -> bytes:
    """`inputs` and `output` name the axes whose size may vary."""
    graph = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            tuple(example),
            graph,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=["scores"],
            dynamic_axes=inputs | {"scores": output},
            opset_version=OPSET,
            dynamo=False,
            **options,
        )
    return graph.getvalue()
