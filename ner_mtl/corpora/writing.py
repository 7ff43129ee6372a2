"""What the writers share: a document as rows of tokens with tags."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise

from ner_mtl.corpora.formats.columns import Row
from ner_mtl.document import Document, TaskKind, flatten
from ner_mtl.text.alignment import document_tokens


def unspaced(label: str) -> str:
    return "_".join(label.split())


def sentence_rows(document: Document, kind: TaskKind) -> Iterator[list[Row]]:
    """The corpus's own tokens, or else ours, tagged in IOB2 for entities.

    Every flat span is kept exactly: tokens are cut at its edges, and no sentence ends inside it.
    """
    text, spans = document.text, flatten(document.spans)
    tokens = document_tokens(document, "words")
    edges = sorted({edge for span in spans for edge in span[:2]})
    pieces = [
        piece
        for start, end in zip(tokens.starts, tokens.ends, strict=True)
        for piece in pairwise([start, *edges[bisect_right(edges, start) : bisect_left(edges, end)], end])
        if text[piece[0] : piece[1]].strip()
    ]
    starts = [start for start, _ in pieces]
    openers = {tokens.starts[end] for end in tokens.sentence_ends[:-1]}
    tags = ["O"] * len(pieces)
    for span in spans:
        first = bisect_left(starts, span.start)
        for place in range(first, bisect_left(starts, span.end)):
            tags[place] = ("" if kind == "words" else "I-" if place > first else "B-") + unspaced(span.label)
            if place > first:
                openers.discard(starts[place])
    rows: list[Row] = []
    for (start, end), tag, following in zip(pieces, tags, [*starts[1:], None], strict=False):
        rows.append(Row(" ".join(text[start:end].split()), tag, "" if following == end else " "))
        if following is None or following in openers:
            yield rows
            rows = []
