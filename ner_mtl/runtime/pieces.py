"""A caller's text, or its ready-made tokens, as pieces of bounded size that hold whole passages."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from ner_mtl.text.sentences import cut_long, passage_ends
from ner_mtl.text.tokens import Tokens, tokenize

PIECE_CHARACTERS = 50_000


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
        return cls(" ".join(words), Tokens(words, starts[:-1], [start - 1 for start in starts[1:]], ends))


class Piece(NamedTuple):
    offset: int  # what the tokens' offsets count from
    tokens: Tokens
    passage_ends: list[int]  # tokens past the last belong to the next piece
    is_last: bool


def pieces(source: str | Tokenized, context: int) -> Iterator[Piece]:
    """At least one piece. Their passages are those of the text tokenised whole."""
    if isinstance(source, Tokenized):
        tokens = source.tokens
        yield Piece(0, tokens, passage_ends(cut_long(tokens.words, tokens.sentence_ends), context), True)
        return
    if not isinstance(source, str):
        raise TypeError(f"a text is a str or a Tokenized, not {type(source).__name__}")
    offset, size = 0, PIECE_CHARACTERS
    while True:
        tokens = tokenize(source[offset : offset + size])
        ends = passage_ends(tokens.sentence_ends, context)
        if offset + size >= len(source):
            yield Piece(offset, tokens, ends, True)
            return
        # The cut may have moved the last two ends, so those passages are read again.
        if len(ends) > 2:
            yield Piece(offset, tokens, ends[:-2], False)
            offset, size = offset + tokens.starts[ends[-3]], PIECE_CHARACTERS
        else:
            size *= 2
