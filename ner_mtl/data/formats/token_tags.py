"""A document as tokens with one tag each, for the formats that have no offsets."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, pairwise

from ner_mtl.data.formats.columns import Row
from ner_mtl.data.formats.conversion_warnings import note
from ner_mtl.document import Document, Offsets, Span, TaskKind, flatten
from ner_mtl.text.alignment import document_tokens, visible_words

Tag = str | None  # None is unknown
# In a `words` task every token has a span. One with no label gets this, within an unknown stretch.
NO_WORD_LABEL = "X"


def fitted_sentences(document: Document, spans: Sequence[Span]) -> list[list[Offsets]]:
    """The corpus's own tokens, or else ours. They are cut at the edges of `spans`, and no sentence ends inside one."""
    tokens = document_tokens(document, "words")
    edges = {edge for span in spans for edge in span[:2]}
    cuts = [edge for edge in edges if bisect_left(tokens.starts, edge) > bisect_right(tokens.ends, edge)]
    bounds = list(zip(sorted(tokens.starts + cuts), sorted(tokens.ends + cuts), strict=True))
    pieces = [piece for piece, word in zip(bounds, visible_words(document, bounds), strict=True) if word.strip()]
    starts = [start for start, _ in pieces]
    openers = {bisect_left(starts, tokens.starts[end]) for end in tokens.sentence_ends[:-1]}
    for span in spans:
        openers.difference_update(range(bisect_right(starts, span.start), bisect_left(starts, span.end)))
    return [pieces[first:end] for first, end in pairwise(sorted({0, *openers, len(pieces)}))]


def tags_of(document: Document, tokens: Sequence[Offsets], kind: TaskKind) -> list[Tag]:
    """IOB2 for the flat spans, or plain labels for words. An entity is tagged even within an unknown stretch."""
    starts, ends = [start for start, _ in tokens], [end for _, end in tokens]
    tags: list[Tag] = ["O" if kind == "entities" else None] * len(tokens)
    for start, end in document.unknown:
        first, stop = bisect_right(ends, start), bisect_left(starts, end)
        tags[first:stop] = [None] * (stop - first)
    for span in flatten(document.spans) if kind == "entities" else document.scorable(document.spans):
        first = bisect_left(starts, span.start)
        for place in range(first, bisect_left(starts, span.end)):
            tags[place] = ("" if kind == "words" else "I-" if place > first else "B-") + span.label
    return tags


def unknown_stretches(tokens: Sequence[Offsets], is_unknown: Iterable[bool]) -> list[Offsets]:
    runs = (
        list(run) for unknown, run in groupby(zip(tokens, is_unknown, strict=True), lambda pair: pair[1]) if unknown
    )
    return [(run[0][0][0], run[-1][0][1]) for run in runs]


def note_refitted(document: Document, sentences: list[list[Offsets]]) -> None:
    own = [list(sentence) for sentence in document.sentences or () if sentence]
    what = "the exact tokens of documents where a span cuts a token or a sentence, or a sentence is overlong"
    note(what, bool(own) and own != sentences)


def unspaced(label: str) -> str:
    return "_".join(label.split())


def sentence_rows(document: Document, kind: TaskKind) -> Iterator[list[Row]]:
    """The corpus's own tokens, or else ours, tagged in IOB2 for entities.

    Every flat span is kept exactly: tokens are cut at its edges, and no sentence ends inside it.
    """
    flat = replace(document, spans=flatten(document.spans), unknown=())
    sentences = fitted_sentences(flat, flat.spans)
    tokens = list(chain.from_iterable(sentences))
    tags, starts = iter(tags_of(flat, tokens, kind)), {start for start, _ in tokens}
    words = iter(visible_words(flat, tokens))
    for sentence in sentences:
        yield [
            Row(" ".join(next(words).split()), unspaced(next(tags) or "O"), "" if end in starts else " ")
            for _, end in sentence
        ]
