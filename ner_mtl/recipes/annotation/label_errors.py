"""A corpus's likely label errors: where models that never saw a document are surest that it is wrong."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ner_mtl._internal.options import Source, as_list
from ner_mtl.data.splitting.splits import Fold
from ner_mtl.data.task_spec import CorpusSource, Task, read_options, single_task, task_entries
from ner_mtl.data.tasks import load_tasks
from ner_mtl.document import Document
from ner_mtl.evaluation.error_analysis import Mistake, find_mistakes
from ner_mtl.evaluation.predictions import tag_and_judge
from ner_mtl.heads.registry import is_nested
from ner_mtl.run_folder import RunFolder
from ner_mtl.runtime.tagger import MIN_THRESHOLD, Tagger, load
from ner_mtl.text.tokens import tokenize

_EPOCHS = 8


def _words(text: str) -> list[str]:
    return tokenize(text.lower()).words


def _disagreements(tagger: Tagger, documents: Sequence[Document]) -> Iterator[Mistake]:
    """A missed span's score is the confidence that nothing is there."""
    tags, judged = tag_and_judge(tagger, tagger.task, documents, {})
    for one, doc in zip(judged, tagger.pipe((one.text for one in documents), threshold=MIN_THRESHOLD), strict=True):
        for mistake in find_mistakes(one, is_nested(tags.head)):
            if mistake.kind == "missed":
                chances = [own.score for own in doc.entities if own.start < mistake.end and mistake.start < own.end]
                mistake = mistake._replace(score=1 - max(chances, default=0))
            if mistake.score is not None:
                yield mistake


def _ranked(mistakes: Sequence[Mistake], documents: Sequence[Document]) -> list[Mistake]:
    """Models are sure of their own errors too, so this asks how the corpus labels those words elsewhere."""
    names = [(one.text[span.start : span.end], span.label) for one in documents for span in one.spans]
    labelled = Counter(f"{name}/{label}".lower() for name, label in names)
    unlabelled = Counter(word for one in documents for word in _words(one.text))
    unlabelled.subtract(word for name, _ in names for word in _words(name))
    repeats = Counter((one.gold.lower(), one.predicted.lower()) for one in mistakes)

    def weighed(mistake: Mistake) -> Mistake:
        support = labelled[mistake.predicted.lower()]
        if not mistake.predicted:
            support = max(0, min((unlabelled[word] for word in _words(mistake.gold.rpartition("/")[0])), default=0))
        share = (support + 1) / (support + 1 + repeats[mistake.gold.lower(), mistake.predicted.lower()])
        return mistake._replace(score=share * (mistake.score or 0))

    return sorted(map(weighed, mistakes), key=lambda mistake: -(mistake.score or 0))


def find_label_errors(
    corpus: CorpusSource | Task,
    *,
    folds: int = 5,
    output: str | PathLike[str] | None = None,
    options: Mapping[str, Any] | Sequence[Source] | None = None,
    **reading: Any,
) -> list[Mistake]:
    """Cross-validate on a corpus, and list where the models disagree with its labels, surest first.

    Args:
        corpus: Documents, a path, a named corpus or a `Task`.
        folds: Models to train.
        output: A folder to keep them in, so that a second call goes on from there.
        options: Options of `fit`.
        reading: Those of `ReadOptions`.
    """
    from ner_mtl.training.api import fit

    (entry,) = task_entries(single_task(corpus), read_options(reading))
    with TemporaryDirectory(prefix="ner_mtl-") as scratch:
        settings = [{"trainer.max_epochs": _EPOCHS, "test": False}, *as_list(options), {"folds": folds}]
        run = fit([entry], output=output or Path(scratch, "run"), options=settings, resume=True, logger=False)
        parts = [load_tasks([entry._replace(fold=Fold(n, folds))])[0].test for n in range(1, folds + 1)]
        models = RunFolder(run.folder).fold_models()
        found = [one for model, part in zip(models, parts, strict=True) for one in _disagreements(load(model), part)]
    return _ranked(found, [one for part in parts for one in part])
