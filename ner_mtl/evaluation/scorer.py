"""A task's scores: counts for each document, and figures from their sum. Training and `evaluate` both use it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ner_mtl.document import Document, Relation, Span
from ner_mtl.evaluation.gold import Gold, gold_of
from ner_mtl.evaluation.matching import GOLD, SCHEMES, count_exact, count_matches
from ner_mtl.evaluation.report import RELATION_SETTINGS, Scores, label_figures, labels_to_score, summarize
from ner_mtl.heads.registry import is_nested
from ner_mtl.tags import TagSet
from ner_mtl.text.alignment import sentence_of, trimmed
from ner_mtl.text.tokens import Tokens


class Prediction(NamedTuple):
    spans: Sequence[Span]
    # Among the predicted spans, and among the gold ones.
    relations: Sequence[Relation] = ()
    relations_on_gold: Sequence[Relation] = ()
    scores: Mapping[Span | Relation, float] | None = None


class Judged(NamedTuple):
    """What can be called right or wrong in one document."""

    document: Document
    tokens: Tokens
    gold: Gold
    predicted: Prediction


def judge(document: Document, tokens: Tokens, predicted: Prediction, tags: TagSet) -> Judged:
    """Leaves out all that touches an unknown stretch, and the relations between two sentences."""
    gold = gold_of(document, tags.head)
    local = [
        relation
        for relation in (gold.relations if tags.relations else ())
        if sentence_of(tokens, relation.head) == sentence_of(tokens, relation.tail)
    ]
    spans, found = document.scorable(gold.spans), document.scorable(predicted.spans)
    known = {*spans, *found} if tags.relations else set()
    local, on_predicted, on_gold = (
        [each for each in relations if known.issuperset(each[:2])] for relations in (local, *predicted[1:3])
    )
    # Markup at a span's edge is no part of it, on either side.
    spans, found = ([trimmed(tokens, span) for span in some] for some in (spans, found))
    local, on_predicted, on_gold = (
        [Relation(trimmed(tokens, head), trimmed(tokens, tail), label) for head, tail, label in relations]
        for relations in (local, on_predicted, on_gold)
    )
    return Judged(document, tokens, Gold(spans, local), Prediction(found, on_predicted, on_gold, predicted.scores))


class Scorer:
    """Counts have a row for each span label, then one for each relation label."""

    def __init__(self, tags: TagSet, documents: Sequence[Document]) -> None:
        self.tags, self.labels = tags, labels_to_score(tags.labels, documents)
        in_gold = (relation.label for document in documents for relation in document.relations)
        self.relation_labels = sorted({*tags.relations.labels, *in_gold}) if tags.relations else []
        self.shape = len(self.labels) + len(self.relation_labels), len(SCHEMES), 4

    def count(self, judged: Judged) -> NDArray[np.int64]:
        """A relation's row holds its counts on gold entities, on predicted ones, and of all that the document has."""
        document, tokens, gold, predicted = judged
        counts = np.zeros(self.shape, np.int64)
        spans, relations = counts[: len(self.labels)], counts[len(self.labels) :]
        if is_nested(self.tags.head):
            spans[:, 0] = count_exact(gold.spans, predicted.spans, self.labels)
        else:
            spans[:] = count_matches(gold.spans, predicted.spans, tokens, self.labels)
        if self.tags.relations:
            relations[:, 0] = count_exact(gold.relations, predicted.relations_on_gold, self.relation_labels)
            relations[:, 1] = count_exact(gold.relations, predicted.relations, self.relation_labels)
            relations[:, 2] = count_exact(document.relations, (), self.relation_labels)
        return counts

    def scores(self, counts: NDArray[np.integer]) -> Scores:
        scores = summarize(counts[: len(self.labels)], self.labels, self.tags.kind)
        if is_nested(self.tags.head):
            del scores["partial"], scores["token"]
        if self.tags.relations:
            relations = counts[len(self.labels) :]
            scores["relations"] = {
                setting: label_figures(relations[:, number], self.relation_labels)
                for number, setting in enumerate(RELATION_SETTINGS)
            } | {"left_out": int(relations[:, 2, GOLD].sum() - relations[:, 0, GOLD].sum())}
        return scores
