"""The network that a run starts from: a new one, or the `--init` model with new heads."""

import logging
from collections.abc import Mapping, Sequence

from ner_mtl._internal.registry import resolved
from ner_mtl.data.task_spec import task_entries
from ner_mtl.encoders.base import Encoder, EncoderSetup
from ner_mtl.encoders.registry import ENCODERS, encoder_kind
from ner_mtl.errors import NerMtlError
from ner_mtl.heads.registry import HEADS
from ner_mtl.tags import TagSet
from ner_mtl.text.alignment import Alignment
from ner_mtl.training.export import load_network
from ner_mtl.training.network import Network
from ner_mtl.training.old_tasks import initial_model, starts_from_shipped
from ner_mtl.training.options import RunOptions

log = logging.getLogger(__name__)


def new_encoder(options: RunOptions, training_sets: Mapping[str, Sequence[Alignment]]) -> Encoder:
    kind = encoder_kind(options.encoder)
    words = {word for documents in training_sets.values() for document in documents for word in document.tokens.words}
    reads_last = any(HEADS[entry.heads.entities].reads_last_subword for entry in task_entries(options.tasks))
    setup = EncoderSetup(options.encoder, options.vectors, options.grammar, words, reads_last)
    encoder = resolved(kind.module).new(options.of(kind), setup)
    encoder.kind = kind.name
    return encoder


def initial_network(options: RunOptions) -> Network:
    """The shipped model is always at hand for its own tasks, so only those in `--tasks` are kept."""
    model = initial_model(options)
    with model.reading():
        kind = ENCODERS[model.encoder["kind"]]
    changes = {name: getattr(options.of(kind), name) for name in (*kind.adjustable, *kind.per_run)}
    saved = load_network(model.path, **changes)
    if options.corrections or not starts_from_shipped(options):
        return saved
    network = Network(saved.encoder, {})
    for name in (entry.name for entry in task_entries(options.tasks) if entry.name in saved.heads):
        network.add_task(name, saved.heads[name].tags)
        network.heads[name].load_state_dict(saved.heads[name].state_dict())
    return network


def ensure_head(network: Network, task: str, tags: TagSet, options: RunOptions) -> None:
    """A task that the network has goes on training its own heads, and may gain one for relations."""
    if task not in network.heads:
        network.add_task(task, tags, options.of(HEADS[tags.head]), options.heads)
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
        network.add_relations(task, tags.relations, options.heads)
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
    network.encoder.freeze_parts()
