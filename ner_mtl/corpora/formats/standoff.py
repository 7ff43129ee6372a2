"""What the formats with character offsets share."""

from collections.abc import Iterable

from ner_mtl.document import Offsets, Span


def _trimmed(text: str, start: int, end: int) -> Offsets:
    if not 0 <= start <= end <= len(text):
        raise ValueError(f"the span {start}-{end} does not fit its text of {len(text)} characters")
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
