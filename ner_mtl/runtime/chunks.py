"""A caller's text, or its ready-made tokens, as pieces of bounded size that hold whole passages."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

from ner_mtl._internal.streaming import groups
from ner_mtl.document import Language
from ner_mtl.text.japanese import normalize_stops
from ner_mtl.text.sentences import cut_long, passage_ends
from ner_mtl.text.spelling import mark_punctuation
from ner_mtl.text.tokens import Tokens, tokenize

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
    is_last: bool


def _given_pieces(tokens: Tokens, context: int) -> Iterator[Piece]:
    sentence_ends = cut_long(tokens.words, tokens.sentence_ends)
    ends = passage_ends(sentence_ends, context)
    first = 0
    for group in groups(pairwise([0, *ends]), lambda pair: _TOKEN_CHARACTERS * (pair[1] - pair[0]), PIECE_CHARACTERS):
        end, own_ends = group[-1][1], [end - first for _, end in group]
        breaks = [
            at - first for at in sentence_ends[bisect_right(sentence_ends, first) : bisect_right(sentence_ends, end)]
        ]
        own = Tokens(tokens.words[first:end], tokens.starts[first:end], tokens.ends[first:end], breaks)
        yield Piece(0, _TOKEN_CHARACTERS * (end - first), own, own_ends, end == ends[-1])
        first = end


def pieces(source: str | Tokenized, context: int, language: Language = "general") -> Iterator[Piece]:
    """At least one piece. Their passages are those of the text tokenised whole."""
    if not isinstance(source, str):
        tokens = (
            source.tokens._replace(words=normalize_stops(source.tokens.words)) if language == "ja" else source.tokens
        )
        yield from _given_pieces(tokens, context) if tokens.words else pieces("", context)
        return
    offset, size = 0, PIECE_CHARACTERS
    while True:
        tokens = tokenize(source[offset : offset + size], language)
        ends = passage_ends(tokens.sentence_ends, context)
        if offset + size >= len(source):
            yield Piece(offset, len(source) - offset, tokens, ends, True)
            return
        # The cut may have moved the last two ends, so those passages are read again.
        if len(ends) > 2:
            yield Piece(offset, size, tokens, ends[:-2], False)
            offset, size = offset + tokens.starts[ends[-3]], PIECE_CHARACTERS
        else:
            size *= 2
