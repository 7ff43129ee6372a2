"""Where a span of characters lies among tokens and sentences."""

from bisect import bisect_right
from collections.abc import Container, Iterable, Iterator

from ner_mtl.document import Span
from ner_mtl.tags import TokenSpan
from ner_mtl.text.tokens import Tokens


def token_span(tokens: Tokens, span: Span) -> TokenSpan:
    """Widened to whole tokens."""
    return *tokens.touching(span.start, span.end), span.label


def sentence_of(tokens: Tokens, span: Span) -> int:
    """The number of the sentence that it starts in."""
    return bisect_right(tokens.sentence_ends, bisect_right(tokens.ends, span.start))


def placed(
    tokens: Tokens, spans: Iterable[Span], labels: Container[str], offset: int = 0
) -> Iterator[tuple[Span, TokenSpan]]:
    """The spans that hold a token and have one of `labels`, each with its tokens, counted from `offset`."""
    for span in spans:
        first, end, label = token_span(tokens, span)
        if first < end and label in labels:
            yield span, (offset + first, offset + end, label)
