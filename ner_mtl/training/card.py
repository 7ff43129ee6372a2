"""A model's card: its data, labels and scores, in Markdown."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ner_mtl._internal.logs import printable
from ner_mtl.data.corpus import SPLITS, Corpus
from ner_mtl.training.network import Network
from ner_mtl.training.options import RunOptions
from ner_mtl.training.summary import format_metrics

CARD = "README.md"


def _data(corpus: Corpus, splits: Sequence[Any]) -> str:
    sizes = ((split, corpus.split(split)) for split in splits)
    return "; ".join(f"{name}: {len(own):,} texts, {sum(len(one.spans) for one in own):,} spans" for name, own in sizes)


def model_card(network: Network, corpora: Sequence[Corpus], options: RunOptions, metrics: Mapping[str, Any]) -> str:
    """It names no path and quotes no text, as it travels with the model. Users' names stand in code blocks."""
    splits = ["train"] if options.corrections else SPLITS
    start = "scratch" if not options.init else "the shipped model" if options.init == "shipped" else "an earlier model"
    encoder = network.encoder.kind if options.init else Path(options.encoder).name
    sections = {
        "Labels": [
            f"{name} ({head.tags.heads}): {', '.join(head.tags.labels)}" for name, head in network.heads.items()
        ],
        "Corrections" if options.corrections else "Data": [f"{one.name}, {_data(one, splits)}" for one in corpora],
        "Scores": format_metrics(dict(metrics)).splitlines(),
        "Training": [
            f"encoder {encoder}, epoch {metrics['best_epoch']} of {metrics['epochs']}, seed {options.seed_everything}"
        ],
    }
    lines = ["# Model card", "", f"Trained from {start} with ner_mtl {version('ner_mtl')}."]
    for title, own in sections.items():
        lines += ["", f"## {title}", "", *(f"    {printable(line)}" for line in own)]
    return "\n".join(lines) + "\n"
