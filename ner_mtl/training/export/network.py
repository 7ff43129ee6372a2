"""Saving a network as a model folder, and opening one for further training."""

from dataclasses import asdict
from pathlib import Path
from shutil import copymode

from safetensors.torch import load_file, save_file

from ner_mtl._internal.files import atomic_path
from ner_mtl.encoders.bilstm.export import load_bilstm, save_bilstm
from ner_mtl.encoders.bilstm.module import BiLstmEncoder
from ner_mtl.encoders.transformer.export import load_transformer, save_transformer
from ner_mtl.encoders.transformer.module import TransformerEncoder
from ner_mtl.errors import InputError, NerMtlError
from ner_mtl.runtime.folder import MANIFEST, WEIGHTS, ModelFolder, write_manifest
from ner_mtl.training.export.heads import load_heads, save_heads
from ner_mtl.training.network import Network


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
        if isinstance(encoder, BiLstmEncoder):
            description = save_bilstm(encoder, draft)
        else:
            assert isinstance(encoder, TransformerEncoder)
            description = save_transformer(encoder, draft)
        tasks = {name: head.tags for name, head in network.heads.items()}
        description["config"] = asdict(encoder.config)
        write_manifest(draft, description, tasks, save_heads(network, draft), default_task, network.language)
        for path in draft.glob("*.safetensors"):
            copymode(draft / MANIFEST, path)  # safetensors lets only the owner read
        if folder.exists():
            folder.rename(draft.with_name(f"{draft.name}.old"))


def load_network(folder: Path) -> Network:
    """The saved network, in training mode, with its heads in their saved order."""
    model = ModelFolder(folder)
    with model.reading():
        load_encoder = {"bilstm": load_bilstm, "transformer": load_transformer}[model.encoder["kind"]]
        network = Network(load_encoder(model), {}, model.language)
        load_heads(network, model)
        network.load_state_dict(load_file(model.file(WEIGHTS)))
    return network.train()
