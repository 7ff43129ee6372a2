"""Entities marked in their text."""

from collections.abc import Iterator
from typing import NamedTuple

from ner_mtl.document import Span, flatten
from ner_mtl.runtime.results import Doc, Entity


class Closing(NamedTuple):
    entity: Entity


def marked_text(doc: Doc, nests: bool) -> Iterator[str | Entity | Closing]:
    """The whole text in order, with each entity before its words and its `Closing` after them.

    A span is shown under its likeliest label. Of candidates that overlap and may not nest, the longest is shown.
    """
    likeliest = {entity[:2]: entity for entity in sorted(doc.entities, key=lambda entity: entity.score)}
    shown = likeliest if nests else (span[:2] for span in flatten(Span(*offsets, "") for offsets in likeliest))
    done = 0
    enclosing: list[Entity] = []
    for start, end in [*sorted(shown, key=lambda offsets: (offsets[0], -offsets[1])), (len(doc.text), len(doc.text))]:
        while enclosing and enclosing[-1].end <= start:
            yield doc.text[done : (done := enclosing[-1].end)]
            yield Closing(enclosing.pop())
        if not enclosing or end <= enclosing[-1].end:
            yield doc.text[done : (done := start)]
            if start < end:
                enclosing.append(likeliest[start, end])
                yield enclosing[-1]


def other_form(entity: Entity, normal: bool) -> str:
    """The normal form, if it is asked for and is not what the text has."""
    return f" → {entity.normal}" if normal and entity.normal != entity.text else ""
