"""Nested entities, scores, normal forms and relations on a spaCy `Doc`.

They lie in the `attrs` of a span group, which spaCy saves even where it drops `user_data`. The group has no spans:
spaCy would leave them on the old token numbers when a later component merges tokens.
"""

from bisect import bisect_left
from typing import TYPE_CHECKING, Any, NamedTuple

from spacy.tokens import Doc, Span, SpanGroup

import ner_mtl
from ner_mtl.data.formats.spacy_results import KEY, stored_results

if TYPE_CHECKING:
    from ner_mtl.runtime import results

_CONTEXT_TOKENS = 30


class Relation(NamedTuple):
    head: Span
    tail: Span
    label: str
    score: float


def add_group(doc: Doc, name: str, found: "results.Doc") -> None:
    """Results name their spans by characters, which outlast changes to tokens."""
    stored = {
        "entities": [(start, end, label, score) for start, end, label, _, score in found.entities],
        "relations": [(head[:3], tail[:3], label, score) for head, tail, label, score in found.relations],
    }
    doc.spans[name] = SpanGroup(doc, name=name, attrs={KEY: stored})


def _span(doc: Doc, component: str, start: int, end: int, label: str) -> Span:
    # A later component may have merged tokens.
    return doc.char_span(start, end, label, alignment_mode="expand", span_id=component)


def _look_up(span: Span) -> tuple[dict[str, Any], int] | None:
    """The results that hold this span, and its place among them."""
    everything = stored_results(span.doc)
    for stored in [everything[span.id_]] if span.id_ in everything else everything.values():
        found = stored["entities"]
        first, end = (bisect_left(found, span.start_char + step, key=lambda entity: entity[0]) for step in (0, 1))
        for place in range(first, end):
            if tuple(found[place][1:3]) == (span.end_char, span.label_):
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


def entities(doc: Doc) -> list[Span]:
    return [
        _span(doc, name, *entity[:3]) for name, stored in stored_results(doc).items() for entity in stored["entities"]
    ]


def relations(doc: Doc) -> list[Relation]:
    return [
        Relation(_span(doc, name, *head), _span(doc, name, *tail), label, score)
        for name, stored in stored_results(doc).items()
        for head, tail, label, score in stored["relations"]
    ]
