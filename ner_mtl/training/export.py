"""Saving a network as a model folder, and opening one for further training."""

from copy import deepcopy
from dataclasses import asdict
from pathlib import Path
from shutil import copymode
from typing import Any

from safetensors.torch import load_file, save_file

from ner_mtl._internal.files import atomic_path
from ner_mtl._internal.registry import resolved
from ner_mtl.encoders.registry import ENCODERS
from ner_mtl.errors import InputError, NerMtlError
from ner_mtl.heads.base import Head
from ner_mtl.heads.options import HeadConfig
from ner_mtl.heads.registry import HEADS
from ner_mtl.runtime.folder import MANIFEST, WEIGHTS, ModelFolder, head_graph_name, write_manifest
from ner_mtl.training.network import Network


def _save_head(head: Head, number: int, folder: Path) -> dict[str, Any]:
    """Returns its settings, which tagging does not need."""
    twin = deepcopy(head).cpu()
    for part, graph in ("spans", twin.export()), ("relations", twin.relations and twin.relations.export(head.tags)):
        if graph:
            (folder / head_graph_name(number, part)).write_bytes(graph)
    configs = {"spans": head.config, "relations": head.relations and head.relations.config}
    settings = {part: asdict(config) for part, config in configs.items() if config}
    return settings | ({"fold": head.fold} if head.fold else {})


def save_model(network: Network, folder: Path, default_task: str) -> None:
    """Write `folder` whole, in place of any model that is there."""
    if default_task not in network.heads:
        raise NerMtlError(f"the default task {default_task!r} is not one of: {', '.join(network.heads)}")
    if folder.exists() and any(folder.iterdir()) and not (folder / MANIFEST).exists():
        raise InputError(folder, "this folder holds files and is not a model, so it is not overwritten")
    weights = {name: tensor.detach().cpu().contiguous() for name, tensor in network.state_dict().items()}
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise NerMtlError("training diverged: some weights are not finite. Try a lower learning rate.")
    encoder = network.encoder
    with atomic_path(folder) as draft:
        draft.mkdir()
        save_file(weights, draft / WEIGHTS)
        description = {"kind": encoder.kind, "precisions": ["fp32"], **encoder.save(draft)}
        description["config"] = asdict(encoder.config)
        tasks = {name: head.tags for name, head in network.heads.items()}
        settings = {name: _save_head(network.heads[name], number, draft) for number, name in enumerate(tasks)}
        write_manifest(draft, description, tasks, settings, default_task, network.language)
        for path in draft.glob("*.safetensors"):
            copymode(draft / MANIFEST, path)  # safetensors lets only the owner read
        if folder.exists():
            folder.rename(draft.with_name(f"{draft.name}.old"))


def load_network(folder: Path, **changes: Any) -> Network:
    """The saved network, in training mode, with its heads in their order. `changes` are options of its encoder."""
    model = ModelFolder(folder)
    with model.reading():
        kind = ENCODERS[model.encoder["kind"]]
        encoder = resolved(kind.module).load(kind.options(**model.encoder["config"] | changes), model)
        encoder.kind = kind.name
        network = Network(encoder, {}, model.language)
        for name, tags in model.tasks.items():
            settings = model.head_settings[name]
            config = HEADS[tags.head].options(**settings.get("spans", {}))
            network.add_task(name, tags, config, HeadConfig(**settings.get("relations", {})))
            network.heads[name].fold = settings.get("fold")
        network.load_state_dict(load_file(model.file(WEIGHTS)))
    return network.train()
