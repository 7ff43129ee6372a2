"""Where no name can run on, although a model reads the sentences on both sides together."""

from ner_mtl.text.tokens import Tokens

_STOPS = tuple(".!?…")
_WRAPPED_WIDTHS = range(50, 121)


def _is_firm(text: str, before: int, end: int, following: int) -> bool:
    """For the gap from `end` to `following`, after the token at `before`."""
    line_breaks = len(text[before : following + 1].splitlines()) - 1
    if text.endswith(_STOPS, before, end):
        return line_breaks > 0
    width = len(text[max(0, end - _WRAPPED_WIDTHS.stop) : end].splitlines()[-1]) if end else 0
    return line_breaks != 1 or width not in _WRAPPED_WIDTHS


def firm_breaks(text: str, tokens: Tokens, offset: int = 0) -> list[int]:
    """The first token of each sentence, but after a stop within a line ("Yahoo! Finance") or a line that was wrapped.

    The tokens' offsets count from `offset` in `text`.
    """
    starts, ends = tokens.starts, tokens.ends
    return [
        first
        for first in tokens.sentence_ends[:-1]
        if _is_firm(text, offset + starts[first - 1], offset + ends[first - 1], offset + starts[first])
    ]
