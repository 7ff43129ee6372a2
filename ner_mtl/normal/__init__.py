"""Normal forms: Russian names and noun phrases in the nominative."""

from collections.abc import Iterable, Sequence
from typing import Any

from ner_mtl._internal.cancellation import cancellable
from ner_mtl.errors import NerMtlError
from ner_mtl.normal.consensus import choose_forms, unify_spelling
from ner_mtl.normal.mentions import read_mention
from ner_mtl.normal.unmarked import BLOCK, unmarked_spans
from ner_mtl.normal.words import keeps_hyphen
from ner_mtl.text.layout import Layout


def _in_visible_text(text: str, spans: Sequence[tuple[int, int, str]]) -> tuple[str, list[tuple[int, int, str]]]:
    """Only the blocks near the spans are laid out, so one span costs the same in any document."""
    starts, ends, labels = zip(*spans, strict=True)
    first = max(min(starts) // BLOCK - 2, 0) * BLOCK
    layout = Layout(text[first : max(ends) + 3 * BLOCK], keeps_hyphen)
    bounds = layout.from_source([start - first for start in starts], [end - first for end in ends])
    return layout.text, [(start, max(start, end), label) for start, end, label in zip(*bounds, labels, strict=True)]


def normal_forms(text: str, spans: Iterable[Sequence[Any]]) -> list[str]:
    """The normal form of each span of one document, in the order given.

    Args:
        text: The whole document, since the words around a span and its other mentions tell its case and gender.
        spans: Tuples that begin with start, end and label. They may overlap.
    """
    given = [(span[0], span[1], span[2]) for span in spans]
    for start, end, _ in given:
        if not 0 <= start <= end <= len(text):
            raise NerMtlError(f"the span {start}:{end} is not within the text, which has {len(text)} characters")
    if given:
        text, given = _in_visible_text(text, given)
    mentions = [read_mention(text, *span) for span in cancellable(given)]
    unmarked = [read_mention(text, *span) for span in cancellable(unmarked_spans(text, given, mentions))]
    return unify_spelling(mentions, choose_forms(mentions + unmarked)[: len(mentions)])


def normalize(text: str, start: int = 0, end: int | None = None, label: str = "") -> str:
    """The nominative of `text[start:end]`. The rest of the text, and a label such as PER, help to settle it."""
    return normal_forms(text, [(start, len(text) if end is None else end, label)])[0]
