"""One training run, from corpora to a model folder and its scores."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from time import perf_counter
from typing import Any

import torch
from lightning.pytorch import Trainer
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from ner_mtl._internal.files import write_whole
from ner_mtl.data.corpus import Corpus, Split
from ner_mtl.data.task_spec import TaskEntry
from ner_mtl.data.tasks import load_tasks
from ner_mtl.document import flatten
from ner_mtl.errors import NerMtlError
from ner_mtl.evaluation.report import Scores
from ner_mtl.run_folder import RunFolder
from ner_mtl.training.callbacks import BestEpoch, Throughput
from ner_mtl.training.card import CARD, model_card
from ner_mtl.training.data import MultiTaskData
from ner_mtl.training.export import save_model
from ner_mtl.training.heldout import score_documents
from ner_mtl.training.labels import Labelled, label_corpus, tag_set
from ner_mtl.training.module import MultiTaskModule
from ner_mtl.training.network import Network
from ner_mtl.training.networks import ensure_head, freeze, initial_network, new_encoder
from ner_mtl.training.old_tasks import OldTasks
from ner_mtl.training.options import RunOptions
from ner_mtl.training.passages import TrainingTask

log = logging.getLogger(__name__)


def _check_labelled(corpus: Corpus, splits: Iterable[Split]) -> None:
    for split in splits:
        if not any(flatten(document.spans) for document in corpus.split(split)):
            raise NerMtlError(
                f"{corpus.name}: no {split} document has a labelled span. Label more documents, or choose the split "
                "yourself, with train, dev and test in the names of files or folders."
            )


class Training:
    """The corpora, the network and the batches of one run. Making one writes nothing."""

    def __init__(self, options: RunOptions, entries: Sequence[TaskEntry]) -> None:
        self._started = perf_counter()
        self.options = deepcopy(options)
        self.best, self.throughput = BestEpoch(), Throughput()
        self._prepare(self.options, entries)

    def _prepare(self, options: RunOptions, entries: Sequence[TaskEntry]) -> None:
        corpora = load_tasks(entries)
        initial = initial_network(options) if options.init else None
        self.old = OldTasks(list(initial.heads) if initial else [], options, corpora)
        self.corpora, self.leaks = self.old.without_leaks()
        for corpus in self.corpora:
            _check_labelled(corpus, ["train", *self._scored_splits()])

        labelled = {corpus.name: label_corpus(corpus) for corpus in self.corpora}
        aligned = {name: own.alignments for name, own in labelled.items()}
        self.network = network = initial or Network(new_encoder(options, aligned), {})
        if any(corpus.train[0].language == "ja" for corpus in self.corpora):
            network.language = "ja"
        for corpus in self.corpora:
            ensure_head(network, corpus.name, tag_set(corpus, labelled[corpus.name], options), options)
        for entry in entries:
            network.heads[entry.name].fold = entry.fold
        freeze(network, options, list(labelled))
        self._prepare_batches(labelled)
        self.module = MultiTaskModule(network, self.data.dev, options)

    def _prepare_batches(self, labelled: Mapping[str, Labelled]) -> None:
        network, options = self.network, self.options
        context = max(network.encoder.context, options.data.context)
        tasks = [
            TrainingTask(name, network.heads[name].tags, alignments, context, relations)
            for name, (alignments, relations) in labelled.items()
        ]
        for task in tasks:
            log.info("%s: %d training tokens, labels %s", task.name, task.lengths.sum(), " ".join(task.tags.labels))
        self.data = MultiTaskData(tasks, network.encoder, self.corpora, options.data, options.seed_everything)

    def _scored_splits(self) -> list[Split]:
        return ["dev", "test"] if self.options.test else ["dev"]

    def _score(self, network: Network, corpus: Corpus, known: dict[str, Scores]) -> dict[str, Scores]:
        splits = self._scored_splits()
        return {
            split: known.get(split) or score_documents(network, corpus.name, corpus.split(split)) for split in splits
        }

    def _scores(self, device: torch.device, folder: RunFolder) -> dict[str, Any]:
        return {"tasks": self._task_scores(device, self.corpora + self.old.idle, self.best.dev_scores)}

    def _task_scores(self, device: torch.device, corpora: Sequence[Corpus], dev: Mapping[str, Scores]) -> Scores:
        """`dev` holds the scores that are already known."""
        before = initial_network(self.options).to(device) if self.options.init else None
        scores: Scores = {}
        for corpus in corpora:
            scores[corpus.name] = self._score(self.network.to(device), corpus, {"dev": dev.get(corpus.name, {})})
            if before and corpus.name in self.old.names:
                scores[corpus.name]["before"] = self._score(before, corpus, {})
        return scores

    def train(self, trainer: Trainer, folder: RunFolder, export: bool, left_out: bool) -> dict[str, Any]:
        """The run's metrics, which are empty in all processes but the first."""
        resumed = self.options.resume and folder.checkpoint.exists()
        try:
            trainer.fit(self.module, self.data, ckpt_path=folder.checkpoint if resumed else None, weights_only=True)
        except SystemExit as stop:  # Lightning's answer to Ctrl-C, and to SIGTERM, for which it would report success
            if folder.checkpoint.exists():
                log.info("Stopped. To go on: python -m ner_mtl.train --output %s --resume", folder.path)
            raise KeyboardInterrupt from stop
        except MisconfigurationException as error:
            raise NerMtlError(f"bad --trainer options: {error}") from error
        if not trainer.is_global_zero:
            return {}
        if export:
            # In place of an entity task that was left out, another one is the default.
            first = min(self.corpora, key=lambda corpus: left_out and corpus.kind != "entities")
            save_model(self.network.cpu().eval(), folder.model, self.options.target or first.name)
        with trainer.precision_plugin.forward_context():
            scores = self._scores(trainer.strategy.root_device, folder)
        metrics = {
            **scores,
            "sources": self.old.sources,
            "dev_score": self.best.score,
            "best_epoch": self.best.epoch,
            "epochs": trainer.current_epoch,
            "training_tokens": self.throughput.tokens,
            "training_seconds": self.throughput.seconds,
            "training_cpu_seconds": self.throughput.cpu_seconds,
            "total_seconds": perf_counter() - self._started,
            "dropped_documents": [leak._asdict() for leak in self.leaks],
        }
        if export:
            write_whole(folder.model / CARD, model_card(self.network, self.corpora, self.options, metrics))
        return metrics
