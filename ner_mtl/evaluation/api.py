"""Scoring a model, or any system's predictions, against gold documents."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from ner_mtl.data.corpus import SPLITS, Corpus, Split, kind_of
from ner_mtl.data.label_map import LabelMap, check_label_map, labels_in, new_label, relabel, warn_of_unused
from ner_mtl.data.options import DEFAULTS, ReadOptions
from ner_mtl.data.splitting.splits import TooSmallError, documents_in
from ner_mtl.data.task_spec import CorpusSource, Task, TaskEntry, Tasks, read_options, single_task, task_entries
from ner_mtl.data.tasks import check_available, read_source, read_task, split_task
from ner_mtl.document import Document, Tagged
from ner_mtl.errors import NerMtlError
from ner_mtl.evaluation.predictions import Outcome, judge_predictions, match_predictions, tag_and_judge
from ner_mtl.evaluation.result import Evaluation
from ner_mtl.run_folder import RunFolder
from ner_mtl.runtime.folder import MANIFEST, SHIPPED, ModelFolder
from ner_mtl.runtime.tagger import Tagger

log = logging.getLogger(__name__)

Scored = Split | Literal["all"]


@dataclass(frozen=True)
class Request:
    """The arguments of `evaluate`, but for the system and the corpus."""

    split: Scored | None = None
    task: str | None = None
    labels: LabelMap = field(default_factory=dict)
    predicted_labels: LabelMap = field(default_factory=dict)
    options: ReadOptions = DEFAULTS

    def __post_init__(self) -> None:
        if self.split not in (*SPLITS, "all", None):
            raise NerMtlError(f"unknown split {self.split!r:.60}; choose from {', '.join(SPLITS)} and all")
        check_label_map(self.labels)
        check_label_map(self.predicted_labels)

    def map_of_predictions(self, present: Iterable[str]) -> LabelMap:
        """Both maps, one after the other."""
        once = {label: new_label(label, self.predicted_labels) for label in present}
        return {old: new for old, label in once.items() if (new := label and new_label(label, self.labels)) != old}


def _gold(
    entry: TaskEntry, split: Scored | None, was_trained_on: bool
) -> tuple[Scored, list[Document], list[Document]]:
    """The split, its documents, and the corpus's other documents. Only a split that the corpus lacks is made."""
    parts = read_task(entry)
    everything = documents_in(parts)
    if not any(document.spans for document in everything):
        raise NerMtlError(f"{entry.name}: the gold documents have no labels")
    split = split or ("test" if was_trained_on or entry.named or entry.fold or "test" in parts else "all")
    if split == "all":
        return split, everything, []
    # As in training, a dev set that has only a test set beside it trains, and a training set gives up what is missing.
    is_whole = split == "test" or (split == "dev" and parts.keys() != {"dev", "test"})
    if split in parts and is_whole and not entry.fold:
        return split, documents_in({split: parts.pop(split)}), documents_in(parts)
    try:
        corpus = split_task(entry, parts)
    except TooSmallError as error:
        raise NerMtlError(f"{error}. To score all of it, pass --split all") from None
    return split, list(corpus.split(split)), [one for other in SPLITS if other != split for one in corpus.split(other)]


def _check_labels(name: str, gold: Sequence[Document], predicted: set[str], request: Request) -> None:
    """A score of 0 from labels that are only named otherwise must not pass for the system's own."""
    own = labels_in(gold)
    warn_of_unused(request.predicted_labels, predicted, "predictions")
    halfway = {new for label in predicted if (new := new_label(label, request.predicted_labels))}
    warn_of_unused(request.labels, own | halfway, name)
    ours, theirs = ({new for label in side if (new := new_label(label, request.labels))} for side in (own, halfway))
    by_lower_case = {label.casefold(): label for label in theirs - ours}
    pairs = [f"{label}={twin}" for label in sorted(ours - theirs) if (twin := by_lower_case.get(label.casefold()))]
    of_spans = {new for one in gold for span in one.spans if (new := new_label(span.label, request.labels))}
    if pairs:
        log.warning("%s: labels differ only in letter case; to match them, pass --labels %s", name, ",".join(pairs))
    elif of_spans.isdisjoint(theirs) or (of_spans - theirs and theirs - ours):
        log.warning(
            "%s: %s. Only in the gold data: %s. Only in the predictions: %s. "
            "Match them with --labels OLD=NEW (in Python, labels={...}), or choose another head with --task",
            name,
            "the score is 0, as no label is on both sides" if of_spans.isdisjoint(theirs) else "the labels differ",
            *(", ".join(sorted(side)) or "none" for side in (of_spans - theirs, theirs - ours)),
        )


def _head(tagger: Tagger, entry: TaskEntry, trained_as: str | None, task: str | None) -> str:
    """A tagger that was loaded for a task keeps to it."""
    if task and task not in tagger.tasks:
        raise NerMtlError(f"the model has no task {task}; choose with --task from {', '.join(tagger.tasks)}")
    chosen = task or (tagger.task if tagger.task != tagger.default_task else None)
    names = chosen, entry.name, trained_as, entry.named
    return next((name for name in names if name and name in tagger.tasks), tagger.task)


def _score_model(tagger: Tagger, entry: TaskEntry, request: Request) -> tuple[str, Outcome]:
    trained = RunFolder.trained_entry(tagger.path, entry)
    task = _head(tagger, entry, trained and trained.name, request.task)
    split, gold, _ = _gold(entry, request.split, bool(trained))
    tags = tagger.tasks[task]
    if tags.kind != kind_of(gold) and (tags.kind == "words" or labels_in(gold).isdisjoint(tags.labels)):
        raise NerMtlError(f"the task {task} labels {tags.kind}, and the corpus {entry.name} labels {kind_of(gold)}")
    own = {
        *tagger.tag_set(task).labels,
        *(tags.relations.labels if tags.relations else ()),
    }
    _check_labels(entry.name, gold, own, request)
    gold = [relabel(document, request.labels) for document in gold]
    title = f"{entry.name}, {split}" + f", by the head {task}" * (task not in (entry.name, request.task))
    return title, tag_and_judge(tagger, task, gold, request.map_of_predictions(own))


def load_models(model: Path, precision: str | None = None, threads: int = 1) -> Iterable[Tagger]:
    """One at a time: the model of a model folder or a run, or that of each of a run's folds."""
    run = RunFolder(model)
    for path in run.fold_models() or [run.model if (run.model / MANIFEST).is_file() else model]:
        yield Tagger(ModelFolder(path), None, threads, precision)


def evaluate_models(taggers: Iterable[Tagger], tasks: Tasks | None, request: Request) -> list[Evaluation]:
    """On each of the tasks, or of those that the models were trained on. Several taggers are a run's folds."""
    titles: dict[str, str] = {}
    folds: dict[str, list[Outcome]] = {}
    for tagger in taggers:
        sources = RunFolder.sources_of(tagger.path)
        own = [sources.get(task, task) for task in ([request.task] if request.task else tagger.tasks)]
        entries = RunFolder.as_trained(tagger.path, task_entries(own if tasks is None else tasks, request.options))
        check_available(entries)
        for entry in entries:
            titles[entry.name], outcome = _score_model(tagger, entry, request)
            folds.setdefault(entry.name, []).append(outcome)
    return [Evaluation(name, titles[name], outcomes, is_model=True) for name, outcomes in folds.items()]


def evaluate_predictions(
    source: CorpusSource, tasks: Tasks | None, request: Request, options: ReadOptions = DEFAULTS
) -> Evaluation:
    """`options` are for reading the predictions."""
    entries = [] if tasks is None else task_entries(tasks, request.options)
    if len(entries) != 1 or request.task:
        raise NerMtlError("predictions are scored against one gold corpus, and have no head for --task to choose")
    check_available(entries)
    (entry,) = entries
    predictions = [one for part in read_source(source, options, "predictions").values() for one in part]
    split, gold, others = _gold(entry, request.split, was_trained_on=False)
    predictions, kind = match_predictions(predictions, gold, others), kind_of(gold)
    _check_labels(entry.name, gold, own := labels_in(predictions), request)
    labels = request.map_of_predictions(own)
    predictions = [relabel(document, labels) for document in predictions]
    gold = [relabel(document, request.labels) for document in gold]
    outcome = judge_predictions(predictions, gold, kind, entry.heads.entities)
    return Evaluation(entry.name, f"{entry.name}, {split}", [outcome], is_model=False)


def _model_path(system: object) -> Path | None:
    if not isinstance(system, str | PathLike):
        return None
    path = Path(system).expanduser()
    if system == "shipped" and not path.exists():
        return SHIPPED
    return path if (path / MANIFEST).is_file() or RunFolder(path).metrics.is_file() else None


def evaluate(
    system: Tagger | str | PathLike[str] | Iterable[Document | Tagged],
    gold: CorpusSource | Task | Corpus,
    split: Scored | None = None,
    *,
    task: str | None = None,
    labels: Mapping[str, str | None] | None = None,
    predicted_labels: Mapping[str, str | None] | None = None,
    **options: Any,
) -> Evaluation:
    """Score a model, or any system's predictions, against gold labels.

    Args:
        system: A `Tagger`, the folder of a model or a run, or predictions: Documents, tagged Docs or a corpus file.
        gold: Documents, a path, a named corpus, a mapping of splits or a `Task`.
        split: train, dev, test or all. By default, test if the corpus has one or the model was trained on that path,
            and otherwise all.
        task: The head that tags. By default, the one for that corpus, or else the tagger's own.
        labels: New names for gold and predicted labels. A label whose new name is None is left out.
        predicted_labels: The same for the predictions alone, applied first.
        options: Those of `ReadOptions`, for the gold corpus.
    """
    request = Request(split, task, labels or {}, predicted_labels or {}, read_options(options))
    tasks = single_task(gold)
    if isinstance(system, Tagger):
        return evaluate_models([system], tasks, request)[0]
    if path := _model_path(system):
        return evaluate_models(load_models(path), tasks, request)[0]
    return evaluate_predictions(system, tasks, request)
