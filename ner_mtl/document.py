"""The one data model: text, plus spans in character offsets, plus relations."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

Offsets = tuple[int, int]

# "entities": spans of any length, tagged in BIO. "words": one span for each token, such as its part of speech.
TaskKind = Literal["entities", "words"]
# How text is split into tokens: by the rules for languages that put spaces between words, or also by MeCab.
Language = Literal["general", "ja"]


class Span(NamedTuple):
    """A labelled stretch of a document, `text[start:end]`.

    Args:
        start: Its first character.
        end: One past its last character.
        label: Its type, such as PER.
        fragments: The pieces of a discontinuous mention, which `start` and `end` enclose. Empty for an ordinary one.
    """

    start: int
    end: int
    label: str
    fragments: tuple[Offsets, ...] = ()

    def shifted(self, by: int) -> "Span":
        """The same span in a text that has `by` more characters before it."""
        return Span(self.start + by, self.end + by, self.label, tuple(shifted(self.fragments, by)))


class Relation(NamedTuple):
    """A labelled link from the span `head` to the span `tail`."""

    head: Span
    tail: Span
    label: str


@dataclass(frozen=True)
class Document:
    """A text with its labels.

    Args:
        id: Its name in the corpus.
        text: The text, which all offsets count the characters of.
        spans: The labelled stretches. They may nest.
        relations: Links between the spans.
        sentences: The corpus's own tokens, sentence by sentence, where its format has them.
        unknown: Stretches that nobody labelled, which are not taught as `O`. A span inside one has a sure label and
            unsure ends.
        language: "ja" if MeCab splits it into tokens.
        meta: The record's other keys or columns, as they were read.
        scores: A model's confidence in its spans and relations. Empty for labels that people gave.
        span_meta: The other keys of its spans, such as a normal form or brat's attributes.
    """

    id: str
    text: str
    spans: Sequence[Span] = ()
    relations: Sequence[Relation] = ()
    sentences: Sequence[Sequence[Offsets]] | None = None
    unknown: Sequence[Offsets] = ()
    language: Language = "general"
    meta: Mapping[str, Any] = field(default_factory=dict, compare=False)
    scores: Mapping[Span | Relation, float] = field(default_factory=dict, compare=False)
    span_meta: Mapping[Span, Mapping[str, Any]] = field(default_factory=dict, compare=False)

    def scorable(self, spans: Iterable[Span]) -> list[Span]:
        """The spans, gold or predicted, that can be called right or wrong: those that touch no unknown stretch."""
        if not self.unknown:
            return list(spans)
        is_unknown = bytearray(len(self.text))
        for start, end in self.unknown:
            is_unknown[start:end] = b"\x01" * (end - start)
        return [span for span in spans if is_unknown.find(1, span.start, span.end) < 0]


class Tagged(Protocol):
    """A tagger's result."""

    def to_document(self, id: str) -> Document: ...


def shifted(stretches: Iterable[Offsets], by: int) -> list[Offsets]:
    return [(start + by, end + by) for start, end in stretches]


def flatten(spans: Iterable[Span]) -> list[Span]:
    """The spans that one tag a token can express, in text order: continuous ones, the longest where they overlap."""
    candidates = sorted({span for span in spans if not span.fragments}, key=lambda span: (span.start - span.end, span))
    taken = bytearray(max((span.end for span in candidates), default=0))
    kept = []
    for span in candidates:
        if taken.find(1, span.start, span.end) < 0:
            taken[span.start : span.end] = b"\x01" * (span.end - span.start)
            kept.append(span)
    return sorted(kept)
