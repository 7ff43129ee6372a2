"""A torch module as an ONNX graph."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

OPSET = 17
Axes = dict[str, dict[int, str]]


class Probabilities(nn.Module):
    def __init__(self, head: nn.Module) -> None:
        super().__init__()
        self.head = head

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.head(*inputs).softmax(-1)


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
