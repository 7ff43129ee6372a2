"""A document's mistakes, each with its kind and its surroundings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ner_mtl._internal.logs import printable
from ner_mtl.document import Document, Relation, Span
from ner_mtl.evaluation.matching import overlapping
from ner_mtl.evaluation.scorer import Judged

_MARGIN = 40


class Mistake(NamedTuple):
    """A place where gold labels and a prediction differ.

    Attributes:
        kind: "missed", "spurious", "label" (right offsets), "boundary", "missed relation" or "spurious relation".
        score: The confidence in the prediction, if there is one.
    """

    document: str
    kind: str
    start: int
    end: int
    gold: str
    predicted: str
    context: str
    score: float | None = None

    def __str__(self) -> str:
        sides = f"gold {self.gold or '-'}, predicted {self.predicted or '-'}"
        score = "" if self.score is None else f" ({self.score:.2f})"
        return f"  {self.kind}: {sides}{score}\n    {printable(self.document)}: {self.context}"


def _one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _shown(text: str, item: Span | Relation) -> str:
    if isinstance(item, Span):
        return f"{text[item.start : item.end]}/{item.label}"
    return f"{_shown(text, item.head)} -{item.label}-> {_shown(text, item.tail)}"


def _mistake(
    document: Document, kind: str, gold: Sequence[Span | Relation], predicted: Sequence[Span | Relation]
) -> Mistake:
    text = document.text
    spans = [span for item in (*gold, *predicted) for span in ([item] if isinstance(item, Span) else item[:2])]
    start, end = min(span.start for span in spans), max(span.end for span in spans)
    context = f"{text[max(start - _MARGIN, 0) : start]}[{text[start:end]}]{text[end : end + _MARGIN]}"
    sides = (" + ".join(_shown(text, item) for item in side) for side in (gold, predicted))
    score = max((document.scores[item] for item in predicted if item in document.scores), default=None)
    shown, found, around = map(_one_line, (*sides, context))
    return Mistake(document.id, kind, start, end, shown, found, around, score)


def _flat_mistakes(document: Document, gold: Sequence[Span], predicted: Sequence[Span]) -> Iterator[Mistake]:
    """One for each gold span that was not found exactly, and one for each prediction that touches no gold span."""
    for span in gold:
        found = overlapping(span, predicted)
        if span not in found:
            kind = "missed" if not found else "label" if found[0][:2] == span[:2] else "boundary"
            yield _mistake(document, kind, [span], found)
    for span in predicted:
        if not overlapping(span, gold):
            yield _mistake(document, "spurious", [], [span])


def _nested_mistakes(document: Document, gold: Sequence[Span], predicted: Sequence[Span]) -> Iterator[Mistake]:
    """A wrong prediction stands for one missed span: with its offsets, or else with its label and one of its ends."""
    wrong = dict.fromkeys(sorted(set(predicted) - set(gold)))
    by_key = {key: span for span in wrong for key in _keys(span)}
    for span in sorted(set(gold) - set(predicted)):
        if found := next((by_key[key] for key in _keys(span) if by_key.get(key) in wrong), None):
            del wrong[found]
            yield _mistake(document, "boundary" if found.label == span.label else "label", [span], [found])
        else:
            yield _mistake(document, "missed", [span], [])
    yield from (_mistake(document, "spurious", [], [span]) for span in wrong)


def _keys(span: Span) -> list[tuple]:
    return [span[:2], (span.start, span.label), (span.label, span.end)]


def find_mistakes(judged: Judged, is_nested: bool = False) -> Iterator[Mistake]:
    document, _, gold, predicted = judged
    document = replace(document, scores=predicted.scores or {})
    yield from (_nested_mistakes if is_nested else _flat_mistakes)(document, gold.spans, predicted.spans)
    wanted, found = set(gold.relations), set(predicted.relations_on_gold)
    yield from (_mistake(document, "missed relation", [relation], []) for relation in sorted(wanted - found))
    yield from (_mistake(document, "spurious relation", [], [relation]) for relation in sorted(found - wanted))
