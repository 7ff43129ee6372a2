"""Entities marked in their text, and how a terminal shows them."""

from collections.abc import Iterator
from typing import NamedTuple

from ner_mtl._internal.logs import printable
from ner_mtl.document import Span, flatten
from ner_mtl.runtime.results import Doc, Entity
from ner_mtl.tags import TagSet

_TERMINAL_COLOURS = 32, 34, 35, 33, 36, 31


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


def terminal_text(doc: Doc, tags: TagSet, coloured: bool, normal: bool) -> Iterator[str]:
    colours = ["\x1b[0m" * coloured]
    for part in marked_text(doc, tags.head == "nested"):
        if isinstance(part, str):
            yield printable(part, keep_lines=True)
        elif isinstance(part, Closing):
            colours.pop()
            yield printable(f" {part.entity.label}{other_form(part.entity, normal)}]") + colours[-1]
        else:
            colour = _TERMINAL_COLOURS[tags.labels.index(part.label) % len(_TERMINAL_COLOURS)]
            colours.append(f"\x1b[1;{colour}m" * coloured)
            yield colours[-1] + "["
    yield "\n"
    for head, tail, label, _ in doc.relations:
        yield printable("  " + " ".join(f"{head.text} -{label}-> {tail.text}".split())) + "\n"
