"""Scores, normal forms and relations on a spaCy `Doc`.

They lie in the `attrs` of the component's span group, which spaCy saves even where it drops `user_data`.
"""

from bisect import bisect_left
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from spacy.tokens import Doc, Span, SpanGroup

import ner_mtl

if TYPE_CHECKING:
    from ner_mtl.runtime import results

_KEY = "ner_mtl_results"
_CONTEXT_TOKENS = 30


class Relation(NamedTuple):
    head: Span
    tail: Span
    label: str
    score: float


def add_group(doc: Doc, name: str, spans: list[Span], found: "results.Doc") -> None:
    """`spans` are the entities of `found`. Results name them by characters, which outlast changes to tokens."""
    stored = {
        "entities": [(start, end, label, score) for start, end, label, _, score in found.entities],
        "relations": [(head[:3], tail[:3], label, score) for head, tail, label, score in found.relations],
    }
    doc.spans[name] = SpanGroup(doc, name=name, attrs={_KEY: stored}, spans=spans)


def _stored(doc: Doc) -> Iterator[dict[str, Any]]:
    return (group.attrs[_KEY] for group in doc.spans.values() if _KEY in group.attrs)


def _look_up(span: Span) -> tuple[dict[str, Any], int] | None:
    """The results that hold this span, and its place among them."""
    for stored in _stored(span.doc):
        entities = stored["entities"]
        first, end = (bisect_left(entities, span.start_char + step, key=lambda entity: entity[0]) for step in (0, 1))
        for place in range(first, end):
            if tuple(entities[place][1:3]) == (span.end_char, span.label_):
                return stored, place
    return None


def score(span: Span) -> float | None:
    if not (found := _look_up(span)):
        return None
    stored, place = found
    return stored["entities"][place][3]


def normal(span: Span) -> str:
    from ner_mtl.normal import normal_forms

    if not (found := _look_up(span)):
        around = span.doc[max(0, span.start - _CONTEXT_TOKENS) : span.end + _CONTEXT_TOKENS]
        start = span.start_char - around.start_char
        return ner_mtl.normalize(around.text, start, start + len(span.text), span.label_)
    stored, place = found
    if "normal" not in stored:
        stored["normal"] = normal_forms(span.doc.text, [tuple(entity[:3]) for entity in stored["entities"]])
    return stored["normal"][place]


def relations(doc: Doc) -> list[Relation]:
    def span(start: int, end: int, label: str) -> Span:
        return doc.char_span(start, end, label, alignment_mode="expand")  # a later component may have merged tokens

    return [
        Relation(span(*head), span(*tail), label, score)
        for stored in _stored(doc)
        for head, tail, label, score in stored["relations"]
    ]
