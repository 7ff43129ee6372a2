"""What the writers share: a document as rows of tokens with tags."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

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
    edges = {edge for span in spans for edge in span[:2]}
    cuts = [edge for edge in edges if bisect_left(tokens.starts, edge) > bisect_right(tokens.ends, edge)]
    bounds = zip(sorted(tokens.starts + cuts), sorted(tokens.ends + cuts), strict=True)
    pieces = [(start, end, word) for start, end in bounds if (word := " ".join(text[start:end].split()))]
    starts = [start for start, _, _ in pieces]
    openers = {tokens.starts[end] for end in tokens.sentence_ends[:-1]}
    tags = ["O"] * len(pieces)
    for span in spans:
        first = bisect_left(starts, span.start)
        for place in range(first, bisect_left(starts, span.end)):
            tags[place] = ("" if kind == "words" else "I-" if place > first else "B-") + unspaced(span.label)
            if place > first:
                openers.discard(starts[place])
    rows: list[Row] = []
    for (_, end, word), tag, following in zip(pieces, tags, [*starts[1:], None], strict=False):
        rows.append(Row(word, tag, "" if following == end else " "))
        if following is None or following in openers:
            yield rows
            rows = []
