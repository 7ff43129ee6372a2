"""The part of a document's labels that a task answers for."""

from collections.abc import Sequence
from typing import NamedTuple

from ner_mtl.document import Document, Relation, Span, flatten
from ner_mtl.heads.registry import is_nested


class Gold(NamedTuple):
    spans: Sequence[Span]
    relations: Sequence[Relation]


def gold_of(document: Document, head: str) -> Gold:
    """A flat head answers for the flat spans and their relations. A nested one answers for all, even if it cannot."""
    if is_nested(head):
        return Gold(document.spans, document.relations)
    spans = flatten(document.spans)
    kept = set(spans) if document.relations else set()
    return Gold(spans, [relation for relation in document.relations if kept.issuperset(relation[:2])])
