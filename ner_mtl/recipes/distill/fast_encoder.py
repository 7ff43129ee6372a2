"""A transformer teacher's encoder in torch, which has the GPU, and on a CPU is over twice as fast as fp32 ONNX."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ner_mtl.encoders.runtime import Lengths, Scores
from ner_mtl.encoders.transformer.module import TransformerEncoder
from ner_mtl.heads.base import as_array
from ner_mtl.nn.batches import batches
from ner_mtl.training.export import load_network

_SUBWORDS_AT_ONCE = 1_500


def _quantized(rows: Tensor) -> tuple[Tensor, Tensor]:
    scales = rows.abs().amax(1, keepdim=True).float().clamp_min(1e-12) / 127
    return (rows / scales).round_().to(torch.int8), scales


class _Int8Linear(nn.Module):
    """Each token has its own scale. With torch's one scale a batch, a few huge activations would blur all the rest."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._weights, self._scales = _quantized(layer.weight.detach())
        self._bias = torch.zeros(1) if layer.bias is None else layer.bias.detach()

    def forward(self, states: Tensor) -> Tensor:
        rows, scales = _quantized(states.flatten(0, -2))
        products = torch._int_mm(rows, self._weights.T).float().mul_(scales)
        return torch.addcmul(self._bias, products, self._scales.T).unflatten(0, states.shape[:-1])


class FastEncoder:
    """Stands in for its `EncoderRuntime`."""

    group_characters = 250_000

    def __init__(self, model: Path) -> None:
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._network = load_network(model).eval().to(self._device)
        self.size = self._network.encoder.output_size
        self._in_bf16 = self._device == "cuda" and torch.cuda.is_bf16_supported()
        if self._device == "cpu" and torch.cpu._is_vnni_supported():
            for module in list(self._network.encoder.modules()):
                for name, layer in module.named_children():
                    if type(layer) is nn.Linear:
                        setattr(module, name, _Int8Linear(layer))

    def _sizes(self, passages: list[list[str]]) -> Lengths:
        """In subwords. Each different word is split once, which is far less work than the passages."""
        encoder, words = self._network.encoder, list({word for passage in passages for word in passage})
        assert isinstance(encoder, TransformerEncoder)
        features = encoder.features
        pieces = dict(zip(words, map(len, features.word_pieces(words)), strict=True))
        marks = len(features.opening) + len(features.closing)
        return np.array([marks + sum(pieces[word] for word in passage) for passage in passages], np.int32)

    @torch.inference_mode()
    def scores(self, words: list[str], lengths: Lengths, heads: Scores) -> Scores:
        bounds = [0, *lengths.cumsum().tolist()]
        passages = [words[first:end] for first, end in pairwise(bounds)]
        sizes = self._sizes(passages)
        ends, scores = sizes.cumsum(), np.empty((len(words), heads.shape[1]), np.float32)
        for places, _ in batches(sizes, _SUBWORDS_AT_ONCE):
            numbers = ends.searchsorted(places[0], "right")
            with torch.autocast(self._device, torch.bfloat16, self._in_bf16):
                states = as_array(self._network([passages[number] for number in numbers]))
            for row, number in enumerate(numbers):
                scores[bounds[number] : bounds[number + 1]] = states[: lengths[number], row] @ heads
        return scores
