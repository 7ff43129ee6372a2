"""What the formats with character offsets share."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ner_mtl.data.io.reading import located
from ner_mtl.document import Offsets, Span
from ner_mtl.errors import InputError
from ner_mtl.text.spelling import normalized

# Other ways in which tools count: the characters that they count otherwise, and as how many.
_COUNTINGS = (
    (re.compile("[\U00010000-\U0010ffff]"), 2),  # UTF-16 units, in browsers
    (re.compile("(?<=\r)\n"), 0),  # the text gained its CRLF after labelling
    (re.compile("(?<!\r)\n"), 2),  # or lost it
    (re.compile("[\u0306\u0308]"), 0),  # й and ё were decomposed after labelling
)


class Mention(NamedTuple):
    """A span as a file states it."""

    pieces: Sequence[Offsets]
    label: str
    # The file's own copy of the covered text, if it has one.
    quote: str | None
    line: int | None


def checked_pieces(text: str, pieces: list[Offsets]) -> list[Offsets]:
    """Raises ValueError if a span's pieces cover the text over and over, as their quote could fill the memory."""
    places = range(len(text))
    if len(pieces) > 2 and sum(len(places[start:end]) for start, end in pieces) > 2 * len(text):
        raise ValueError("the fragments of this span overlap")
    return pieces


def _trimmed(text: str, start: int, end: int) -> Offsets:
    if not 0 <= start <= end <= len(text):
        raise ValueError(f"the span {start}-{end} does not fit its text of {len(text)} characters")
    if start < end and not text[start].isspace() and not text[end - 1].isspace():
        return start, end
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())


def make_span(text: str, pieces: Iterable[Offsets], label: str) -> Span:
    """A span without whitespace at its edges. Pieces that only whitespace parts are one. Raises ValueError."""
    merged: list[Offsets] = []
    for start, end in sorted(_trimmed(text, *piece) for piece in pieces):
        if start >= end:
            continue
        if merged and not text[merged[-1][1] : start].strip():
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    if not merged:
        raise ValueError(f"a span labelled {label} covers no text")
    return Span(merged[0][0], merged[-1][1], label, tuple(merged) if len(merged) > 1 else ())


def covered_text(text: str, pieces: Iterable[Offsets]) -> str:
    return " ".join(text[start:end] for start, end in pieces)


def _bare(quote: str) -> str:
    # Label Studio writes a line break in a quote as a backslash and an n.
    return normalized("NFC", "".join(quote.replace("\\n", "").split()))


def _first_misquoted(text: str, mentions: Iterable[Mention]) -> Mention | None:
    for mention in mentions:
        if quote := mention.quote:
            covered = covered_text(text, mention.pieces)
            if quote != covered and _bare(quote) != _bare(covered):
                return mention
    return None


def _recounted(text: str, mentions: Sequence[Mention]) -> Iterator[list[Mention]]:
    tables = [[0, *range(len(text) + 1)]]  # a byte-order mark was counted
    for pattern, width in _COUNTINGS:
        if odd := {match.start() for match in pattern.finditer(text)}:
            tables.append([place for place in range(len(text) + 1) for _ in range(width if place in odd else 1)])
    for table in tables:
        if all(0 <= offset < len(table) for mention in mentions for piece in mention.pieces for offset in piece):
            yield [
                each._replace(pieces=[(table[start], table[end]) for start, end in each.pieces]) for each in mentions
            ]


def place_mentions(path: Path | str, text: str, mentions: Sequence[Mention]) -> list[Span]:
    """A span for each mention. The quotes check the offsets, and tell how they were counted."""
    if wrong := _first_misquoted(text, mentions):
        fitting = next((each for each in _recounted(text, mentions) if not _first_misquoted(text, each)), None)
        if fitting is None:
            problem = f"the offsets of {wrong.quote!r:.200} point at {covered_text(text, wrong.pieces)!r:.200}"
            raise InputError(path, f"{problem}; was the text changed after labelling?", wrong.line)
        mentions = fitting
    spans = []
    for mention in mentions:
        with located(path, mention.line):
            spans.append(make_span(text, mention.pieces, mention.label))
    return spans
