"""Cutting documents into passages, for a corpus that has too few of them to split."""

import logging
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from ner_mtl.document import Document, Relation, Span, shifted
from ner_mtl.text.alignment import document_tokens
from ner_mtl.text.japanese import language_of

log = logging.getLogger(__name__)

# A passage ends with its paragraph, or with a sentence once it has this part of the corpus or this many characters.
_PART, _CHARACTERS = 1 / 100, 1000


def _starts(document: Document, size: float) -> list[int]:
    """Of the passages. None is inside a span or a sentence."""
    text = document.text
    tokens = document_tokens(replace(document, language=language_of([text])), "words")
    inside = bytearray(len(text))
    for span in document.spans:
        inside[span.start + 1 : span.end] = b"\x01" * (span.end - span.start - 1)
    starts = [0]
    for token in tokens.sentence_ends[:-1]:
        start = tokens.starts[token]
        line_start = text.rfind("\n", tokens.ends[token - 1], start) + 1
        if not inside[line_start or start] and (line_start or start - starts[-1] >= size):
            starts.append(line_start or start)
    return starts


def _passages(document: Document, size: float) -> list[Document]:
    starts = _starts(document, size)
    bounds = list(pairwise([*starts, len(document.text)]))

    def place(offset: int) -> int:
        return bisect_right(starts, offset) - 1

    def moved_span(span: Span) -> Span:
        return span.shifted(-starts[place(span.start)])

    own: list[dict[str, list]] = [{"spans": [], "relations": [], "sentences": [], "unknown": []} for _ in starts]
    for span in document.spans:
        own[place(span.start)]["spans"].append(moved_span(span))
    for head, tail, label in document.relations:
        if place(head.start) == place(tail.start):
            own[place(head.start)]["relations"].append(Relation(moved_span(head), moved_span(tail), label))
    for sentence in document.sentences or ():
        for number, tokens in groupby(sentence, lambda token: place(token[0])):
            own[number]["sentences"].append(shifted(tokens, -starts[number]))
    for start, end in document.unknown:
        for number in range(place(start), place(end - 1) + 1):
            left, right = bounds[number]
            own[number]["unknown"] += shifted([(max(start, left), min(end, right))], -left)
    return [
        Document(
            f"{document.id}@{start}",
            document.text[start:end],
            labels["spans"],
            labels["relations"],
            labels["sentences"] or None,
            labels["unknown"],
            document.language,
            document.meta,
        )
        for (start, end), labels in zip(bounds, own, strict=True)
    ]


def cut_into_passages(documents: Sequence[Document], name: str) -> list[Document]:
    """A passage's id is its document's, with `@` and the offset that it starts at."""
    size = min(_CHARACTERS, _PART * sum(len(document.text) for document in documents))
    passages = [passage for document in documents for passage in _passages(document, size)]
    if len(passages) > len(documents):
        log.info("%s: too few documents to split, so they are cut into %d passages", name, len(passages))
    if lost := sum(len(one.relations) for one in documents) - sum(len(one.relations) for one in passages):
        log.warning("%s: relations between two passages, left out: %d", name, lost)
    return passages
