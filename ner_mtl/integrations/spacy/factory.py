"""The `spacy_factories` entry point, and the extensions. Every spaCy pipeline imports it, so it imports little.

Results lie in the `attrs` of a span group, which spaCy saves even where it drops `user_data`. The group has no spans:
spaCy would leave them on the old token numbers when a later component merges tokens.
"""

from bisect import bisect_left
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc, Span

import ner_mtl
from ner_mtl.data.formats.spacy_results import stored_results

_CONTEXT_TOKENS = 30


class Relation(NamedTuple):
    head: Span
    tail: Span
    label: str
    score: float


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
    if name := stored.get("known", {}).get(str(place)):
        return name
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


Span.set_extension("ner_mtl_score", getter=score, force=True)
Span.set_extension("ner_mtl_normal", getter=normal, force=True)
Doc.set_extension("ner_mtl_entities", getter=entities, force=True)
Doc.set_extension("ner_mtl_relations", getter=relations, force=True)


@Language.factory(
    "ner_mtl",
    default_config={"model": None, "task": None, "threads": 1, "precision": None, "names": None},
    assigns=["doc.ents", "doc.spans", "token.ent_iob", "token.ent_type"],
    retokenizes=True,
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    task: str | None,
    threads: int,
    precision: str | None,
    names: str | None,
) -> Pipe:
    from ner_mtl.integrations.spacy.component import CarriedModel, Component

    return Component(name, CarriedModel(model, task, threads, precision, names))
