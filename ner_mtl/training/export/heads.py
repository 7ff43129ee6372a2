"""The heads that are more than one matrix, each as a graph over the encoder's states."""

from copy import deepcopy
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ner_mtl.heads.base import Head
from ner_mtl.heads.options import HeadConfig
from ner_mtl.heads.relations.pairs import Candidates, PairInputs
from ner_mtl.heads.spans import Mentions
from ner_mtl.nn.tracing import trace
from ner_mtl.runtime.folder import ModelFolder
from ner_mtl.runtime.tasks import head_graph_name
from ner_mtl.tags import TagSet
from ner_mtl.training.network import Network

_PAIR_AXES = {name: {0: "entities" if name.startswith("entity") else "pairs"} for name in PairInputs._fields}
_PAIR_AXES["entity_words"][1] = "words"


class _Probabilities(nn.Module):
    def __init__(self, head: nn.Module) -> None:
        super().__init__()
        self.head = head

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.head(*inputs).softmax(-1)


def _example_pairs(tags: TagSet) -> list[Tensor]:
    assert tags.relations
    head, tail = tags.relations.type_pairs[0]
    mentions, ends = Mentions.of([(0, 2, head), (4, 5, tail)], tags.labels), np.array([5])
    return list(map(torch.from_numpy, Candidates(tags, mentions, ends, ends).inputs()[1]))


def _save_graphs(head: Head, number: int, size: int, folder: Path) -> None:
    states, axes = torch.zeros(5, size), {"states": {0: "tokens"}}
    if head.tags.head == "mlp":
        (folder / head_graph_name(number, "spans")).write_bytes(trace(head, [states], axes, {0: "tokens"}))
    elif head.tags.head == "nested":
        graph = trace(_Probabilities(head), [states], axes, {1: "tokens"})
        (folder / head_graph_name(number, "spans")).write_bytes(graph)
    if head.relations:
        example, axes = [states, states[:1].clone(), *_example_pairs(head.tags)], axes | {"summaries": {0: "passages"}}
        graph = trace(_Probabilities(head.relations), example, axes | _PAIR_AXES, {0: "pairs"})
        (folder / head_graph_name(number, "relations")).write_bytes(graph)


def save_heads(network: Network, folder: Path) -> dict[str, dict[str, Any]]:
    """Returns each task's settings, which tagging does not need."""
    settings: dict[str, dict[str, Any]] = {}
    for number, (name, head) in enumerate(network.heads.items()):
        _save_graphs(deepcopy(head).cpu(), number, network.encoder.output_size, folder)
        configs = {"spans": head.config, "relations": head.relations and head.relations.config}
        settings[name] = {part: asdict(config) for part, config in configs.items() if config}
        if head.fold:
            settings[name]["fold"] = head.fold
    return settings


def load_heads(network: Network, model: ModelFolder) -> None:
    for name, tags in model.tasks.items():
        settings = model.head_settings[name]
        network.add_task(name, tags, *(HeadConfig(**settings.get(part, {})) for part in ("spans", "relations")))
        network.heads[name].fold = settings.get("fold")
