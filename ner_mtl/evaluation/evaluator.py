"""A saved model's predictions on labelled documents, through the same `Tagger` that users call."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ner_mtl._internal.progress import progress
from ner_mtl.data.corpus import Corpus, Split
from ner_mtl.document import Document, Relation, Span
from ner_mtl.errors import NerMtlError
from ner_mtl.evaluation.error_analysis import Mistake, find_mistakes
from ner_mtl.evaluation.factru import write_answers
from ner_mtl.evaluation.gold import gold_of
from ner_mtl.evaluation.report import Scores
from ner_mtl.evaluation.scorer import Judged, Prediction, Scorer, judge
from ner_mtl.runtime import results
from ner_mtl.runtime.chunks import Tokenized
from ner_mtl.runtime.tagger import Tagger
from ner_mtl.tags import TagSet
from ner_mtl.text.alignment import document_tokens


@dataclass(frozen=True)
class Evaluation:
    tags: TagSet
    judged: Sequence[Judged]

    @classmethod
    def of_spans(
        cls, labels: Sequence[str], documents: Sequence[Document], predictions: Iterable[Sequence[Span]]
    ) -> "Evaluation":
        """For flat entities that something other than a `Tagger` found."""
        tags, pairs = TagSet("entities", tuple(labels)), zip(documents, predictions, strict=True)
        return cls(tags, [judge(one, document_tokens(one, "entities"), Prediction(own), tags) for one, own in pairs])

    @property
    def documents(self) -> list[Document]:
        return [each.document for each in self.judged]

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.tags, self.documents)

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """Of the spans: [documents, labels, schemes, 4]"""
        return self._all_counts[:, : len(self._scorer.labels)]

    @cached_property
    def _all_counts(self) -> NDArray[np.int64]:
        return np.array(list(map(self._scorer.count, self.judged)))

    def write_factru_answers(self, folder: Path) -> None:
        write_answers({each.document.id: each.predicted.spans for each in self.judged}, folder)

    def scores(self) -> Scores:
        return self._scorer.scores(self._all_counts.sum(0))

    def mistakes(self) -> list[Mistake]:
        return [mistake for each in self.judged for mistake in find_mistakes(each, self.tags.head == "nested")]


def _relations(found: Iterable[results.Relation], spans: Iterable[Span]) -> list[Relation]:
    """A discontinuous span goes to the tagger as the stretch that encloses it."""
    whole = {span[:3]: span for span in spans}
    return [Relation(whole[head[:3]], whole[tail[:3]], label) for head, tail, label, _ in found]


def evaluate(
    tagger: Tagger, corpus: Corpus, split: Split | Literal["all"] = "test", task: str | None = None
) -> Evaluation:
    """Score the head `task`, by default the one with the corpus's name."""
    task = task or corpus.name
    if task not in tagger.tasks:
        raise NerMtlError(f"the model has no task {task}; choose with --task from {', '.join(tagger.tasks)}")
    tags = tagger.tasks[task]
    documents = corpus.documents if split == "all" else corpus.split(split)
    if tags.kind != corpus.kind:
        raise NerMtlError(f"the task {task} labels {tags.kind}, and the corpus {corpus.name} labels {corpus.kind}")
    documents = [replace(document, language=tagger.language) for document in documents]
    texts = [Tokenized(document.text, document_tokens(document, tags.kind)) for document in documents]
    tagged = progress(tagger.pipe(texts, task=task), corpus.name, len(texts), "doc")
    judged = []
    for document, text, doc in zip(documents, texts, tagged, strict=True):
        predicted = Prediction(spans := [Span(*entity[:3]) for entity in doc.entities])
        if tags.relations:
            gold = gold_of(document, tags.head).spans
            on_gold = _relations(tagger.relate(text, [span for span in gold if span.label in tags.labels], task), gold)
            predicted = Prediction(spans, _relations(doc.relations, spans), on_gold)
        judged.append(judge(document, text.tokens, predicted, tags))
    return Evaluation(tags, judged)
