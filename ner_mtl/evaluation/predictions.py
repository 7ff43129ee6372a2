"""Predictions beside their gold documents: from the `Tagger` that users call, or from any other system."""

import logging
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from ner_mtl._internal.progress import progress
from ner_mtl.data.label_map import LabelMap, new_label, relabel
from ner_mtl.document import Document, Relation, Span, TaskKind, flatten
from ner_mtl.errors import NerMtlError
from ner_mtl.evaluation.gold import gold_of
from ner_mtl.evaluation.scorer import Judged, Prediction, judge
from ner_mtl.heads import nested
from ner_mtl.runtime.chunks import Tokenized
from ner_mtl.runtime.tagger import Tagger
from ner_mtl.tags import RelationSet, TagSet
from ner_mtl.text.alignment import document_tokens, sentence_of
from ner_mtl.text.japanese import language_of

log = logging.getLogger(__name__)


class Outcome(NamedTuple):
    """One system on one set of documents."""

    tags: TagSet
    judged: Sequence[Judged]


def _renamed(names: Iterable[str], labels: LabelMap) -> dict[str, str]:
    """Each new name with an old one, which is itself if it can be."""
    pairs = [(new, old) for old in names if (new := new_label(old, labels))]
    return dict(sorted(pairs, key=lambda pair: pair[0] == pair[1]))


def tag_and_judge(tagger: Tagger, task: str, gold: Sequence[Document], labels: LabelMap) -> Outcome:
    """`labels` maps the model's labels."""
    tags = tagger.tasks[task]
    own_label = _renamed(tags.labels, labels)
    relation_set = tags.relations and RelationSet(tuple(_renamed(tags.relations.labels, labels)), (), 0)
    tags = replace(tags, labels=tuple(_renamed(tagger.tag_set(task).labels, labels)), relations=relation_set)
    documents = [replace(document, language=tagger.language) for document in gold]
    texts = [Tokenized(document.text, document_tokens(document, tags.kind)) for document in documents]
    tagged = progress(tagger.pipe(texts, task=task), task, len(texts), "doc")
    judged = []
    for document, text, doc in zip(documents, texts, tagged, strict=True):
        found, on_gold = relabel(doc.to_document(), labels), []
        if tags.relations:
            # A discontinuous span goes to the tagger as the stretch that encloses it.
            spans = gold_of(document, tags.head).spans
            given = {(*span[:2], own_label[span.label]): span for span in spans if span.label in own_label}
            on_gold = [
                Relation(given[head[:3]], given[tail[:3]], new)
                for head, tail, label, _ in tagger.relate(text, given, task)
                if (new := new_label(label, labels))
            ]
        judged.append(
            judge(document, text.tokens, Prediction(found.spans, found.relations, on_gold, found.scores), tags)
        )
    return Outcome(tags, judged)


def _unspaced(document: Document) -> str:
    return "".join(document.text.split())


def _in_text_of(gold: Document, predicted: Document) -> Document:
    """The two texts may differ in whitespace, as when one was put together from tokens."""
    if predicted.text == gold.text:
        return predicted
    old, new = ([at for at, sign in enumerate(one.text) if not sign.isspace()] for one in (predicted, gold))
    place = dict(zip(old, new, strict=True))

    def moved(span: Span) -> Span:
        whole, *fragments = ((place[start], place[end - 1] + 1) for start, end in (span[:2], *span.fragments))
        return Span(*whole, span.label, tuple(fragments))

    relations = [Relation(moved(head), moved(tail), label) for head, tail, label in predicted.relations]
    return Document(predicted.id, gold.text, list(map(moved, predicted.spans)), relations)


def _unmatched(number: int, gold: Document, predictions: Sequence[Document]) -> NerMtlError:
    """It shows where the likeliest prediction parts from the gold text."""

    def shared(one: Document) -> int:
        return sum(takewhile(bool, map(eq, one.text, gold.text)))

    nearest = max(predictions, key=lambda one: (shared(one), one.id == gold.id))
    at = max(shared(nearest) - 20, 0)
    problem = f"no prediction has the text of gold document {number} (id {gold.id!r:.60})"
    if nearest.text == gold.text:
        return NerMtlError(f"{problem}: that text is in the gold corpus more often than in the predictions")
    return NerMtlError(
        f"{problem}: it has {gold.text[at : at + 60]!r}, and the nearest (id {nearest.id!r:.60}) has "
        f"{nearest.text[at : at + 60]!r}. Each gold document needs a prediction, even one with no spans"
    )


def match_predictions(
    predictions: Sequence[Document], gold: Sequence[Document], other_splits: Iterable[Document]
) -> list[Document]:
    """Each gold document's prediction, found by its text. Copies of a text pair up by id, or else in order."""
    for key in (lambda one: (one.id, _unspaced(one)), _unspaced):
        waiting = defaultdict[object, deque[Document]](deque)
        for prediction in predictions:
            waiting[key(prediction)].append(prediction)
        matched = [own.popleft() if (own := waiting[key(document)]) else None for document in gold]
        if all(matched):
            break
    else:
        place = matched.index(None)
        raise _unmatched(place + 1, gold[place], predictions)
    unscored = {"", *map(_unspaced, other_splits)}
    if extra := [one for left in waiting.values() for one in left if _unspaced(one) not in unscored]:
        example = f"id {extra[0].id!r:.60}, {extra[0].text[:60]!r}"
        raise NerMtlError(f"predictions with no gold document of their own: {len(extra)}, such as {example}")
    return list(map(_in_text_of, gold, filter(None, matched)))


def judge_predictions(predictions: Sequence[Document], gold: Sequence[Document], kind: TaskKind, head: str) -> Outcome:
    """They are scored as `head` would be, or as the nested head if they overlap."""
    if any(len(flatten(one.spans)) < len(one.spans) for one in predictions):
        head = nested.KIND.name
    labels = tuple({span.label for one in predictions for span in one.spans})
    relation_labels = tuple({relation.label for one in predictions for relation in one.relations})
    tags = TagSet(kind, labels, head, relations=RelationSet(relation_labels, (), 0) if relation_labels else None)
    language, judged = language_of(document.text for document in gold), []
    for document, found in zip(gold, predictions, strict=True):
        tokens = document_tokens(replace(document, language=language), kind)
        local = [one for one in found.relations if sentence_of(tokens, one.head) == sentence_of(tokens, one.tail)]
        judged.append(judge(document, tokens, Prediction(sorted(found.spans), local, local, found.scores), tags))
    if inner := sum(len(document.spans) - len(gold_of(document, tags.head).spans) for document in gold):
        log.info("The predictions are flat, so inner gold spans are left out: %d. NAME:nested counts them.", inner)
    return Outcome(tags, judged)
