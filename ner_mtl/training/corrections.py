"""Teaching a model a few corrected texts, while it is held to its own former answers on other text."""

import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from ner_mtl._internal.files import write_whole
from ner_mtl.data.corpus import Corpus
from ner_mtl.data.label_map import labels_in
from ner_mtl.data.splitting.leaks import drop_seen
from ner_mtl.data.task_spec import TaskEntry
from ner_mtl.data.tasks import read_task
from ner_mtl.document import Document
from ner_mtl.errors import NerMtlError
from ner_mtl.run_folder import RunFolder
from ner_mtl.tags import Heads
from ner_mtl.text.tokens import tokenize
from ner_mtl.training.config import TrainingConfig, resolve_options
from ner_mtl.training.heldout import judge_documents
from ner_mtl.training.labels import label_corpus
from ner_mtl.training.network import Network
from ner_mtl.training.networks import freeze, initial_network
from ner_mtl.training.old_tasks import OldTasks, initial_model
from ner_mtl.training.options import RunOptions
from ner_mtl.training.replay import Replay, ReplayingModule
from ner_mtl.training.run import Training

log = logging.getLogger(__name__)

_MOST_SENTENCES = 1000
_DEFAULTS = {
    "optimizer.learning_rate": 0.003,
    "optimizer.transformer_learning_rate": 0.00002,
    "optimizer.weight_decay": 0.0,
    "data.swap_mentions": 0.0,
    "freeze_encoder": False,
}
_EPOCHS = 8


def _documents(entry: TaskEntry) -> dict[str, list[Document]]:
    parts = {split: [one for file in files for one in file] for split, files in read_task(entry).items()}
    return {"train": parts.pop(None, []) + parts.pop("train", []), **parts}  # type: ignore[dict-item]


def _is_few(entry: TaskEntry) -> bool:
    documents = [] if entry.named or entry.fold else _documents(entry)["train"]
    sentences = (len(tokenize(one.text).sentence_ends) for one in documents)
    return 0 < len(documents) <= _MOST_SENTENCES and sum(sentences) <= _MOST_SENTENCES


def _changed(options: RunOptions, entries: Sequence[TaskEntry]) -> list[TaskEntry]:
    """Those that are not an old task on its own corpus."""
    model = initial_model(options).path
    old = {one.name: RunFolder.trained_entry(model, one) for one in entries}
    return [one for one in entries if one.named != one.name and getattr(old[one.name], "name", None) != one.name]


def with_corrections(config: TrainingConfig, entries: Sequence[TaskEntry]) -> TrainingConfig:
    """With `corrections` decided, and then with their own defaults."""
    options = config.options
    if options.corrections is False or not (options.init or options.corrections):
        return config
    tasks = initial_model(options).tasks if options.init else {}
    changed = _changed(options, entries) if options.init else list(entries)
    own = [one for one in changed if one.name in tasks and one.heads in (Heads(), tasks[one.name].heads)]
    fixes = [one for one in own if options.corrections or _is_few(one)]
    if not options.corrections and (options.folds or not fixes):
        return config
    if not fixes or options.folds:
        raise NerMtlError("--corrections needs an --init model, a new corpus for one of its tasks, and no --folds")
    if others := [one.name for one in entries if one not in fixes and (one in changed or one.name not in tasks)]:
        raise NerMtlError(
            f"{fixes[0].name} has so few sentences that they are corrections, which train in a run of their own. "
            f"Leave out {others[0]}, or pass --corrections false to train all as usual."
        )
    length = {} if "trainer.max_steps" in config.given else {"trainer.max_epochs": _EPOCHS}
    defaults = resolve_options(_DEFAULTS, length, {"init": options.init}).applicable()
    return resolve_options(defaults, config.given, {"corrections": True})


def _right(network: Network, corpus: Corpus) -> int:
    judged = judge_documents(network, corpus.name, corpus.train)
    return sum(set(one.gold.spans) == set(one.predicted.spans) for one in judged)


def _with_own_spans(network: Network, task: str, documents: Sequence[Document]) -> list[Document]:
    found = []
    for document, _, _, predicted in judge_documents(network, task, documents):
        given = document.spans
        own = [
            span
            for span in predicted.spans
            if not any(span.start < end and start < span.end for start, end, *_ in given)
        ]
        found.append(replace(document, spans=sorted([*given, *own])))
    return found


class Correcting(Training):
    """Every correction trains, and they also choose the epoch. The old corpora, or given dev and test sets, score."""

    def _prepare(self, options: RunOptions, entries: Sequence[TaskEntry]) -> None:
        self.network = network = initial_network(options)
        self.old, self.leaks = OldTasks(list(network.heads), options, []), []
        self._held_out = {corpus.name: corpus for corpus in self.old.idle}
        self.corpora, labelled = [], {}
        for entry in _changed(options, entries):
            splits, tags = _documents(entry), network.heads[entry.name].tags
            train = [replace(one, language=network.language) for one in splits.pop("train")]
            if (labels := labels_in(train)) and labels.isdisjoint(tags.labels):
                log.info("%s: the corrections have only new labels, so the model's own spans in them stay", entry.name)
                train = _with_own_spans(network, entry.name, train)
            self.corpora.append(corpus := Corpus(entry.name, tags.kind, train, train, [], Heads(tags.head)))
            if splits:
                dev, test = splits.get("dev") or splits["test"], splits.get("test") or splits["dev"]
                self._held_out[entry.name] = replace(corpus, dev=dev, test=test)
            labelled[entry.name] = own = label_corpus(corpus)
            if new := sorted({span[2] for one in own.alignments for span in one.spans}.difference(tags.labels)):
                log.warning("%s had the labels %s, and gains %s", entry.name, ", ".join(tags.labels), ", ".join(new))
                network.add_labels(entry.name, new)
            if tags.relations and any(one.relations for one in train):
                log.warning("%s: corrections teach only entities, so their relations are not used", entry.name)
        freeze(network, options, list(labelled))
        self._prepare_batches(labelled)

        fixes = [one for corpus in self.corpora for one in corpus.train]
        saved = RunFolder(initial_model(options).path.resolve().parent).corrected
        earlier = json.loads(saved.read_bytes()) if saved.exists() else []
        self._corrected = list(dict.fromkeys([*earlier, *(one.text for one in fixes)]))
        seen = [Document("", text) for text in self._corrected]
        self._held_out = {name: drop_seen(corpus, seen) for name, corpus in self._held_out.items()}
        own_text = [one.text for corpus in self.old.idle if corpus.name in labelled for one in corpus.train]
        other_text = [one.text for corpus in self.old.idle if corpus.name not in labelled for one in corpus.train]
        if not own_text:
            log.info("The old corpus is not at hand, so the model is held to its answers on made-up text.")
        replay = Replay(network, own_text, other_text, earlier, [one.text for one in fixes])
        self.module = ReplayingModule(network, self.data.dev, options, replay)

    def _scores(self, device: torch.device, folder: RunFolder) -> dict[str, Any]:
        write_whole(folder.corrected, json.dumps(self._corrected))
        before, after = initial_network(self.options).to(device), self.network.to(device)
        counts = {
            one.name: {"texts": len(one.train), "right": _right(after, one), "right_before": _right(before, one)}
            for one in self.corpora
        }
        return {"corrections": counts, "tasks": self._task_scores(device, list(self._held_out.values()), {})}
