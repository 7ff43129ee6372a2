"""The part of a document's labels that a task answers for."""

from collections.abc import Sequence
from typing import NamedTuple

from ner_mtl.document import Document, Relation, Span, flatten
from ner_mtl.tags import EntityHead


class Gold(NamedTuple):
    spans: Sequence[Span]
    relations: Sequence[Relation]


def gold_of(document: Document, head: EntityHead) -> Gold:
    """A flat head answers for the flat spans and their relations. The nested one answers for all, even if it cannot."""
    if head == "nested":
        return Gold(document.spans, document.relations)
    spans = flatten(document.spans)
    kept = set(spans) if document.relations else set()
    return Gold(spans, [relation for relation in document.relations if kept.issuperset(relation[:2])])
