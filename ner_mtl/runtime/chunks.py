"""A caller's text, or its ready-made tokens, as pieces of bounded size that hold whole passages."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

from ner_mtl._internal.streaming import groups
from ner_mtl.document import Language
from ner_mtl.text.japanese import normalize_stops
from ner_mtl.text.layout import Layout
from ner_mtl.text.sentences import cut_long, passage_ends
from ner_mtl.text.spelling import mark_punctuation
from ner_mtl.text.tokens import Tokens, entity_breaks, entity_breaks_in_source, tokenize_visible

PIECE_CHARACTERS = 100_000
_TOKEN_CHARACTERS = 6  # what a ready-made token counts for


class Tokenized(NamedTuple):
    """A text with tokens that the caller chose."""

    text: str
    tokens: Tokens

    @classmethod
    def from_words(cls, *sentences: Sequence[str]) -> "Tokenized":
        """Each argument is one sentence. The text is all the words, joined by single spaces."""
        if any(isinstance(sentence, str) for sentence in sentences):
            raise TypeError("a sentence is a list of words, not a string")
        words = [word for sentence in sentences for word in sentence]
        starts = list(accumulate((len(word) + 1 for word in words), initial=0))
        ends = cut_long(words, list(accumulate(filter(None, map(len, sentences)))))
        text = " ".join(words)
        marked = mark_punctuation(text)
        words = [marked[start : following - 1] for start, following in pairwise(starts)]
        return cls(text, Tokens(words, starts[:-1], [start - 1 for start in starts[1:]], ends))


def text_of(source: str | Tokenized) -> str:
    if isinstance(source, str):
        return source
    if isinstance(source, Tokenized):
        return source.text
    raise TypeError(f"a text is a str or a Tokenized, not {type(source).__name__}")


@dataclass(slots=True)
class Piece:
    offset: int  # what the tokens' offsets count from
    characters: int
    tokens: Tokens
    passage_ends: list[int]  # tokens past the last belong to the next piece
    breaks: list[int]  # the tokens within passages that no entity runs on into
    is_last: bool


def _between(places: list[int], first: int, end: int) -> list[int]:
    return [at - first for at in places[bisect_right(places, first) : bisect_right(places, end)]]


def _given_pieces(text: str, tokens: Tokens, context: int) -> Iterator[Piece]:
    tokens = tokens._replace(sentence_ends=cut_long(tokens.words, tokens.sentence_ends))
    ends = passage_ends(tokens.sentence_ends, context)
    breaks = entity_breaks_in_source(text, tokens) if context else []
    for group in groups(pairwise([0, *ends]), lambda pair: _TOKEN_CHARACTERS * (pair[1] - pair[0]), PIECE_CHARACTERS):
        first, end = group[0][0], group[-1][1]
        sentence_ends, own_ends, own_breaks = (_between(at, first, end) for at in (tokens.sentence_ends, ends, breaks))
        own = Tokens(tokens.words[first:end], tokens.starts[first:end], tokens.ends[first:end], sentence_ends)
        yield Piece(0, _TOKEN_CHARACTERS * (end - first), own, own_ends, own_breaks, end == ends[-1])


def _text_pieces(source: str, context: int, language: Language) -> Iterator[Piece]:
    layout = Layout(source)
    offset, size, is_last = 0, PIECE_CHARACTERS, False
    while not is_last:
        text, is_last = layout.text[offset : offset + size], offset + size >= len(layout.text)
        tokens = tokenize_visible(text, language)
        ends = passage_ends(tokens.sentence_ends, context)
        if not is_last and len(ends) <= 2:
            size *= 2
            continue
        # The cut may have moved the last two ends, so those passages are read again.
        ends = ends if is_last else ends[:-2]
        piece = Piece(offset, len(text), tokens, ends, entity_breaks(text, tokens) if context else [], is_last)
        if layout.text is not source:
            bounds = layout.to_source(*([offset + at for at in places] for places in tokens[1:3]))
            piece.offset, piece.tokens = 0, Tokens(tokens.words, *bounds, tokens.sentence_ends)
        yield piece
        offset, size = offset + (0 if is_last else tokens.starts[ends[-1]]), PIECE_CHARACTERS


def pieces(source: str | Tokenized, context: int, language: Language = "general") -> Iterator[Piece]:
    """At least one piece. Their passages are those of the text tokenised whole."""
    if isinstance(source, str):
        return _text_pieces(source, context, language)
    text, tokens = source
    if language == "ja":
        tokens = tokens._replace(words=normalize_stops(tokens.words))
    return _given_pieces(text, tokens, context) if tokens.words else pieces("", context)
