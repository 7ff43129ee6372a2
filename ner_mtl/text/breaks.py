"""Where no name can run on, although a model reads the sentences on both sides together."""

from ner_mtl.text.tokens import Tokens

_STOPS = tuple(".!?…")


def firm_breaks(text: str, tokens: Tokens, offset: int = 0) -> list[int]:
    """The first token of each sentence, unless only a stop within a line sets it off, as in "Yahoo! Finance".

    The tokens' offsets count from `offset` in `text`.
    """
    return [
        first
        for first in tokens.sentence_ends[:-1]
        if not tokens.words[first - 1].endswith(_STOPS)
        or len(text[offset + tokens.starts[first - 1] : offset + tokens.starts[first] + 1].splitlines()) > 1
    ]
