"""The result of an evaluation, and its report."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ner_mtl._internal.logs import printable
from ner_mtl.document import Document
from ner_mtl.evaluation.error_analysis import Mistake, find_mistakes
from ner_mtl.evaluation.predictions import Outcome
from ner_mtl.evaluation.report import Scores, format_scores, format_table, mean_scores
from ner_mtl.evaluation.scorer import Scorer
from ner_mtl.evaluation.tag_table import tag_scores
from ner_mtl.heads.registry import is_nested

_VIEWS = "by_tag", "one_label"


class Evaluation:
    """A system's scores on a corpus, from 0 to 100, and its errors. It prints as the command's table.

    For a run with folds, each figure is the mean over them.
    """

    def __init__(self, name: str, title: str, folds: Sequence[Outcome], is_model: bool) -> None:
        self.name, self.folds = name, len(folds)
        self._title, self._folds, self._is_model = title, folds, is_model

    @property
    def f1(self) -> float:
        """Exact micro F1."""
        return self._scores["exact"]["f1"]

    @property
    def precision(self) -> float:
        """The share of predicted spans that are exactly right."""
        return self._scores["exact"]["precision"]

    @property
    def recall(self) -> float:
        """The share of gold spans that were found exactly."""
        return self._scores["exact"]["recall"]

    @property
    def by_label(self) -> dict[str, dict[str, float]]:
        """Each label's precision, recall, f1 and support."""
        return self._scores["exact"]["by_label"]

    @property
    def predictions(self) -> list[Document]:
        """The spans that were scored, with the gold documents' ids and texts."""
        return [
            Document(document.id, document.text, predicted.spans, predicted.relations)
            for fold in self._folds
            for document, _, _, predicted in fold.judged
        ]

    @property
    def counts(self) -> NDArray[np.int64]:
        """[documents, 4] of exact matches, for the bootstrap: right, predicted, found and gold."""
        return np.concatenate([counts[:, : len(scorer.labels), 0].sum(1) for scorer, counts in self._counted])

    @cached_property
    def _counted(self) -> list[tuple[Scorer, NDArray[np.int64]]]:
        scorers = [(Scorer(tags, [each.document for each in judged]), judged) for tags, judged in self._folds]
        return [(scorer, np.array(list(map(scorer.count, judged)))) for scorer, judged in scorers]

    @cached_property
    def _scores(self) -> Scores:
        scores = mean_scores([scorer.scores(counts.sum(0)) for scorer, counts in self._counted])
        if not self._is_model and "relations" in scores:  # only a model can be handed the gold entities
            del scores["relations"]["gold_entities"]
        return scores

    def scores(self, by_tag: bool = False, one_label: bool = False) -> Scores:
        """Every figure, as `--json` prints them.

        Args:
            by_tag: Also score each token's BIO tag, with the mean weighted by support.
            one_label: The same, with all entity types counted as one.
        """
        has_bio = self._folds[0].tags.kind == "entities"
        return self._scores | {
            view: mean_scores([tag_scores(fold.judged, view == "one_label") for fold in self._folds])
            for view, is_wanted in zip(_VIEWS, (by_tag, one_label), strict=True)
            if is_wanted and has_bio
        }

    def mistakes(self) -> list[Mistake]:
        """Every error, with its document, kind, offsets and surroundings. The most confident come first."""
        judged = ((each, is_nested(tags.head)) for tags, own in self._folds for each in own)
        return sorted((one for pair in judged for one in find_mistakes(*pair)), key=lambda one: -(one.score or 0))

    @property
    def confusion(self) -> Counter[tuple[str | None, str | None]]:
        """Counts by gold and predicted label. None is for the side that has no span at those offsets."""
        counts: Counter[tuple[str | None, str | None]] = Counter()
        for _, _, gold, predicted in (each for fold in self._folds for each in fold.judged):
            ours, theirs = ({span[:2]: span.label for span in side.spans} for side in (gold, predicted))
            counts.update((ours.get(place), theirs.get(place)) for place in ours.keys() | theirs.keys())
        return counts

    def _confusion_table(self) -> str:
        counts = self.confusion
        labels = [*sorted({label for pair in counts for label in pair if label}), None]
        names = [printable(label or "none") for label in labels]
        rows = [["gold \\ predicted", *names]]
        rows += [
            [name, *(str(counts[gold, one] or ".") for one in labels)] for name, gold in zip(names, labels, strict=True)
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.rjust, row, widths)) for row in rows)

    def _table(self, scores: Scores) -> Iterator[str]:
        documents = sum(len(fold.judged) for fold in self._folds)
        yield f"{self._title}, {documents} documents" + f", mean of {self.folds} folds" * (self.folds > 1)
        yield format_scores(scores)
        for view in filter(scores.get, _VIEWS):
            rows = [*scores[view]["by_tag"].items(), ("weighted mean", scores[view]["weighted"])]
            yield "\n" + format_table(rows, view.replace("_", " "))

    def report(self, errors: int = 10, by_tag: bool = False, one_label: bool = False, confusion: bool = False) -> str:
        """The table, the errors by kind, and the first `errors` of them. See `scores` for the rest."""
        mistakes = self.mistakes()
        kinds = Counter(mistake.kind for mistake in mistakes)
        lines = list(self._table(self.scores(by_tag, one_label)))
        lines += ["", self._confusion_table(), ""] if confusion else []
        lines.append("errors: " + (", ".join(f"{count} {kind}" for kind, count in kinds.most_common()) or "none"))
        return "\n".join([*lines, *map(str, mistakes[:errors])])

    def __repr__(self) -> str:
        return "\n".join(self._table(self._scores))
