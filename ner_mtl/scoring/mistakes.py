"""A document's mistakes, each with its kind and its surroundings."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ner_mtl.document import Document, Span, flatten
from ner_mtl.scoring.matching import overlapping

_MARGIN = 40


class Mistake(NamedTuple):
    document: str
    # "missed", "spurious", "label" (right offsets) or "boundary" (overlapping a span of the other side)
    kind: str
    start: int
    end: int
    gold: str
    predicted: str
    context: str


def _one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _mistake(document: Document, kind: str, gold: Sequence[Span], predicted: Sequence[Span]) -> Mistake:
    text = document.text
    start, end = min(span.start for span in (*gold, *predicted)), max(span.end for span in (*gold, *predicted))
    context = f"{text[max(start - _MARGIN, 0) : start]}[{text[start:end]}]{text[end : end + _MARGIN]}"
    sides = (" + ".join(f"{text[span.start : span.end]}/{span.label}" for span in side) for side in (gold, predicted))
    return Mistake(document.id, kind, start, end, *map(_one_line, (*sides, context)))


def find_mistakes(document: Document, predicted: Sequence[Span]) -> Iterator[Mistake]:
    """One for each gold span that was not found exactly, and one for each prediction that touches no gold span."""
    gold = flatten(document.spans)
    for span in gold:
        found = overlapping(span, predicted)
        if span not in found:
            kind = "missed" if not found else "label" if found[0][:2] == span[:2] else "boundary"
            yield _mistake(document, kind, [span], found)
    for span in predicted:
        if not overlapping(span, gold):
            yield _mistake(document, "spurious", [], [span])
