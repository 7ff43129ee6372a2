"""The network that a run starts from: a new one, or the `--init` model with new heads."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ner_mtl.data.task_spec import task_entries
from ner_mtl.encoders.base import Encoder
from ner_mtl.encoders.bilstm.characters import Alphabet
from ner_mtl.encoders.bilstm.features import WordFeatures
from ner_mtl.encoders.bilstm.module import BiLstmEncoder
from ner_mtl.encoders.transformer.module import TransformerEncoder
from ner_mtl.errors import NerMtlError
from ner_mtl.heads.options import HeadConfig
from ner_mtl.runtime.folder import SHIPPED
from ner_mtl.tags import TagSet
from ner_mtl.text.alignment import Alignment
from ner_mtl.text.spelling import fold
from ner_mtl.training.export import load_network
from ner_mtl.training.network import Network
from ner_mtl.training.old_tasks import starts_from_shipped
from ner_mtl.training.options import RunOptions
from ner_mtl.vectors.grammar import with_grammar
from ner_mtl.vectors.table import load_vectors

log = logging.getLogger(__name__)


def new_encoder(options: RunOptions, training_sets: Mapping[str, Sequence[Alignment]]) -> Encoder:
    if options.encoder != "bilstm":
        from ner_mtl.encoders.transformer.pretrained import load_pretrained  # transformers takes seconds to import

        has_mlp = any(entry.heads.entities == "mlp" for entry in task_entries(options.tasks))
        subword = options.transformer.subword or ("last" if has_mlp else "first")
        return load_pretrained(options.encoder, replace(options.transformer, subword=subword))
    words = {word for documents in training_sets.values() for document in documents for word in document.tokens.words}
    vectors = load_vectors(options.vectors)
    if options.grammar:
        vectors = with_grammar(vectors)
    features = WordFeatures(Alphabet.of(map(fold, words)), options.bilstm.word_width, vectors)
    return BiLstmEncoder(options.bilstm, features)


def initial_network(options: RunOptions) -> Network:
    """The shipped model is always at hand for its own tasks, so only those in `--tasks` are kept."""
    if not starts_from_shipped(options):
        return load_network(Path(options.init or ""))
    shipped = load_network(SHIPPED)
    network = Network(shipped.encoder, {})
    for name in (entry.name for entry in task_entries(options.tasks) if entry.name in shipped.heads):
        network.add_task(name, shipped.heads[name].tags, options.heads)
        network.heads[name].load_state_dict(shipped.heads[name].state_dict())
    return network


def ensure_head(network: Network, task: str, tags: TagSet, config: HeadConfig) -> None:
    """A task that the network has goes on training its own heads, and may gain one for relations."""
    if task not in network.heads:
        network.add_task(task, tags, config)
        return
    known = network.heads[task].tags
    advice = "Give the corpus another name, to train a new head for it."
    if known.head != tags.head or (known.relations and not tags.relations):
        raise NerMtlError(f"the model's task is {task}:{known.heads}, so write that to go on training it. {advice}")
    own, new = (each.relations.labels if each.relations else () for each in (known, tags))
    for what, old_labels, labels in ("labels", known.labels, tags.labels), ("relations", own or new, new):
        if known.kind != tags.kind or not set(labels) <= set(old_labels):
            raise NerMtlError(
                f"the model's task {task} has the {what} {', '.join(old_labels)}, and this corpus has "
                f"{', '.join(labels)}. {advice}"
            )
    if tags.relations and not known.relations:
        network.add_relations(task, tags.relations, config)
    elif tags.relations and known.relations:
        network.add_type_pairs(task, tags.relations.type_pairs)


def freeze(network: Network, options: RunOptions, trained_tasks: Sequence[str]) -> None:
    idle = [task for task in network.heads if task not in trained_tasks]
    for task in idle:
        network.heads[task].requires_grad_(False)
    if options.freeze_encoder is None:
        options.freeze_encoder = bool(idle)
        if idle:
            log.info(
                "The encoder is frozen, to keep %s unchanged. To train it, add them to --tasks, "
                "or pass --freeze_encoder false.",
                ", ".join(idle),
            )
    if options.freeze_encoder:
        network.encoder.requires_grad_(False)
    elif isinstance(network.encoder, TransformerEncoder):
        network.encoder.freeze(options.transformer.freeze_embeddings, options.transformer.frozen_layers)
    if options.transformer.frozen and isinstance(network.encoder, TransformerEncoder):
        network.encoder.freeze_and_remember()
