"""A transformer encoder in a model folder. Its graph reads the weights in place from the safetensors file."""

import json
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from ner_mtl.encoders.runtime import graph_name
from ner_mtl.encoders.transformer.module import TransformerEncoder
from ner_mtl.encoders.transformer.options import TransformerConfig
from ner_mtl.encoders.transformer.subwords import SubwordFeatures
from ner_mtl.nn.tracing import trace
from ner_mtl.runtime.folder import WEIGHTS, ModelFolder

_CONFIG = "transformer.json"
_AXES = {
    "input_ids": {0: "windows", 1: "pieces"},
    "attention_mask": {0: "windows", 1: "pieces"},
    "word_places": {0: "T", 1: "B"},
    "heads": {1: "K"},
}


class _WithHeads(nn.Module):
    """Its weights have the names that they have in a `Network`."""

    def __init__(self, encoder: TransformerEncoder) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, input_ids: Tensor, attention_mask: Tensor, word_places: Tensor, heads: Tensor) -> Tensor:
        return self.encoder(input_ids, attention_mask, word_places) @ heads


def _trace(encoder: TransformerEncoder) -> onnx.ModelProto:
    """A graph with its weights left as inputs. The example has padding, so that the mask is not traced away."""
    example = *encoder.inputs([["а", "б", "в"], ["г"]]), torch.zeros(encoder.output_size, 3)
    # Equal weights would be merged into one, if they were not kept as inputs.
    options = {"export_params": False, "keep_initializers_as_inputs": True, "do_constant_folding": False}
    return onnx.load_from_string(trace(_WithHeads(encoder), example, _AXES, {0: "T", 1: "B", 2: "K"}, **options))


def _point_at_weights(graph: onnx.GraphProto, weights: Path) -> None:
    with weights.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data_start = file.tell()
    for value in graph.input[len(_AXES) :]:
        stored = header[value.name]
        start, end = stored["data_offsets"]
        tensor = graph.initializer.add(
            name=value.name, dims=stored["shape"], data_type=value.type.tensor_type.elem_type
        )
        tensor.data_location = onnx.TensorProto.EXTERNAL
        for key, entry in {"location": weights.name, "offset": data_start + start, "length": end - start}.items():
            tensor.external_data.add(key=key, value=str(entry))
    del graph.input[len(_AXES) :]


def _build(config: TransformerConfig, features: SubwordFeatures, settings: dict[str, Any]) -> TransformerEncoder:
    """Only an architecture that transformers itself has is built, with its plain attention: nothing is fetched."""
    from transformers import AutoConfig, AutoModel

    settings = {key: value for key, value in settings.items() if "implementation" not in key and key != "auto_map"}
    transformer = AutoModel.from_config(AutoConfig.for_model(**settings), dtype="float32", trust_remote_code=False)
    return TransformerEncoder(config, features, transformer)


def save_transformer(encoder: TransformerEncoder, folder: Path) -> dict[str, Any]:
    settings = json.loads(encoder.transformer.config.to_json_string(use_diff=False))  # type: ignore[union-attr,operator]
    settings.pop("_name_or_path", None)
    (folder / _CONFIG).write_text(json.dumps(settings), encoding="utf-8")
    # A twin is traced, so that the caller's network keeps its device and mode. Its random weights are not saved.
    with torch.random.fork_rng([]):
        model = _trace(_build(encoder.config, encoder.features, settings))
    _point_at_weights(model.graph, folder / WEIGHTS)
    (folder / graph_name("encoder", "fp32")).write_bytes(model.SerializeToString())
    return {"precisions": ["fp32"], "features": encoder.features.save(folder)}


def load_transformer(config: TransformerConfig, folder: ModelFolder) -> TransformerEncoder:
    settings = json.loads(folder.file(_CONFIG).read_text("utf-8"))
    return _build(config, SubwordFeatures.load(folder), settings)
