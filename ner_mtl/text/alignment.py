"""A labelled document as a model sees it: tokens, sentences and spans counted in tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from ner_mtl.document import Document, Offsets, Span, TaskKind, flatten
from ner_mtl.tags import TokenSpan
from ner_mtl.text.japanese import normalize_stops
from ner_mtl.text.layout import Layout
from ner_mtl.text.sentences import cut_long
from ner_mtl.text.tokens import Tokens, tokenize


class Alignment(NamedTuple):
    tokens: Tokens
    spans: list[TokenSpan]
    # Flat spans that no tagging of these tokens can give exactly: they end inside a token or cross a sentence end.
    inexact: list[Span]
    # For each token, 1 if it touches an unknown stretch. Empty if none does.
    unknown: bytes = b""


def document_tokens(document: Document, kind: TaskKind) -> Tokens:
    """Word labels need the corpus's own tokens. Entities get the tokens of tagging, in the corpus's own sentences."""
    if document.sentences is None:
        return tokenize(document.text, document.language)
    sentences = [sentence for sentence in document.sentences if sentence]
    if kind == "words":
        starts = [start for sentence in sentences for start, _ in sentence]
        ends = [end for sentence in sentences for _, end in sentence]
        words = [document.text[start:end] for start, end in zip(starts, ends, strict=True)]
        if document.language == "ja":
            words = normalize_stops(words)
        return Tokens(words, starts, ends, cut_long(words, list(accumulate(map(len, sentences)))))
    words, starts, ends, _ = tokenize(document.text, document.language)
    breaks = {bisect_left(starts, sentence[0][0]) for sentence in sentences[1:]} | {len(words)}
    return Tokens(words, starts, ends, cut_long(words, sorted(breaks - {0})))


def visible_words(document: Document, tokens: Sequence[Offsets]) -> list[str]:
    """How to spell tokens in a file of words: the corpus's own as they are, and ours as a reader sees them."""
    if document.sentences is not None:
        return [document.text[start:end] for start, end in tokens]
    layout = Layout(document.text)
    starts, ends = layout.from_source([start for start, _ in tokens], [end for _, end in tokens])
    return [layout.text[start:end] for start, end in zip(starts, ends, strict=True)]


def align(document: Document, kind: TaskKind) -> Alignment:
    """An inexact span is widened to whole tokens and split at sentence ends, so that it is not taught as `O`."""
    tokens = document_tokens(document, kind)
    spans: list[TokenSpan] = []
    inexact = []
    for span in flatten(document.spans):
        first, end = tokens.touching(span.start, span.end)
        first = max(first, spans[-1][1] if spans else 0)
        if first >= end:
            inexact.append(span)
            continue
        breaks = tokens.sentence_ends[
            bisect_right(tokens.sentence_ends, first) : bisect_left(tokens.sentence_ends, end)
        ]
        if breaks or (tokens.starts[first], tokens.ends[end - 1]) != trimmed(tokens, span)[:2]:
            inexact.append(span)
        spans += [(left, right, span.label) for left, right in zip([first, *breaks], [*breaks, end], strict=True)]
    unknown = bytearray(len(tokens.words) if document.unknown else 0)
    for stretch in document.unknown:
        first, end = tokens.touching(*stretch)
        unknown[first:end] = b"\x01" * (end - first)
    return Alignment(tokens, spans, inexact, bytes(unknown))


def token_span(tokens: Tokens, span: Span) -> TokenSpan:
    """Widened to whole tokens."""
    return *tokens.touching(span.start, span.end), span.label


def trimmed(tokens: Tokens, span: Span) -> Span:
    """Without the markup and spaces at its edges, which no token holds."""
    first, end = tokens.touching(span.start, span.end)
    if first >= end:
        return span
    return span._replace(start=max(span.start, tokens.starts[first]), end=min(span.end, tokens.ends[end - 1]))


def sentence_of(tokens: Tokens, span: Span) -> int:
    """The number of the sentence that it starts in."""
    return bisect_right(tokens.sentence_ends, bisect_right(tokens.ends, span.start))


def token_spans(
    tokens: Tokens, spans: Iterable[Span], labels: Container[str], offset: int = 0
) -> Iterator[tuple[Span, TokenSpan]]:
    """The spans that hold a token and have one of `labels`, each with its tokens, counted from `offset`."""
    for span in spans:
        first, end, label = token_span(tokens, span)
        if first < end and label in labels:
            yield span, (offset + first, offset + end, label)
