"""Scaling each entity head, so that a span's score is the chance that it is right. The best tagging does not change."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

import ner_mtl
from ner_mtl._internal.progress import progress
from ner_mtl.data.corpus import Corpus
from ner_mtl.document import Span, flatten
from ner_mtl.runtime.tagger import Tagger
from ner_mtl.tags import Heads
from ner_mtl.training.export import load_network, save_model

log = logging.getLogger(__name__)

_TEMPERATURES = 0.7, 0.8, 0.9, 1.0, 1.1, 1.2, 1.3, 1.45, 1.6, 1.8, 2.1, 2.5


def _save_scaled(model: Path, temperatures: dict[str, float], output: Path, default_task: str) -> None:
    network = load_network(model)
    with torch.no_grad():
        for task, temperature in temperatures.items():
            for weights in network.heads[task].parameters():
                weights.div_(temperature)
    save_model(network.eval(), output, default_task)


def _brier_score(tagger: Tagger, task: str, corpus: Corpus) -> float:
    """Over the entities found in dev, but not where the corpus has a label that the task lacks."""
    misses, labels = [], tagger.tasks[task].labels
    for document, doc in zip(corpus.dev, tagger.pipe((one.text for one in corpus.dev), task), strict=True):
        gold, scores = set(flatten(document.spans)), {Span(*entity[:3]): entity.score for entity in doc.entities}
        unknown = [*document.unknown, *(span[:2] for span in gold if span.label not in labels)]
        misses += [scores[span] - (span in gold) for span in replace(document, unknown=unknown).scorable(scores)]
    return float(np.square(misses).sum() / max(len(misses), 1))


def _has_labels(corpus: Corpus, labels: Sequence[str]) -> bool:
    return {span.label for document in corpus.dev for span in document.spans}.issuperset(labels)


def save_calibrated(
    model: Path, corpora: Sequence[Corpus], further: Sequence[Corpus], output: Path
) -> dict[str, float]:
    """Each head is fitted to its own dev set, and with equal weight to each further one that has all its labels."""
    student, losses = ner_mtl.load(model), []
    judges = {
        corpus.name: [corpus, *(other for other in further if _has_labels(other, student.tasks[corpus.name].labels))]
        for corpus in corpora
        if corpus.kind == "entities" and corpus.heads == Heads()
    }
    with TemporaryDirectory() as scratch:
        for temperature in progress(_TEMPERATURES, "calibration"):
            _save_scaled(model, dict.fromkeys(judges, temperature), Path(scratch, "model"), student.task)
            tagger = ner_mtl.load(Path(scratch, "model"))
            totals = [sum(_brier_score(tagger, task, corpus) for corpus in own) for task, own in judges.items()]
            # The small term keeps a head that finds nothing as it is.
            losses.append(np.array(totals) + 1e-9 * abs(temperature - 1))
    best = {task: _TEMPERATURES[place] for task, place in zip(judges, np.argmin(losses, 0), strict=True)}
    log.info("temperatures, chosen on dev: %s", ", ".join(f"{task} {value}" for task, value in best.items()))
    _save_scaled(model, best, output, student.task)
    return best
