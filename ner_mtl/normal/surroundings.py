"""The text on both sides of a span."""

import re
from functools import lru_cache
from typing import NamedTuple

from ner_mtl.morphology.dictionary import CACHED_WORDS
from ner_mtl.normal.words import WORD, tidy
from ner_mtl.text.spelling import fold

_REACH = 100
_tokens = re.compile(rf"{WORD}|\n\s*\n|\S").findall


class Surroundings(NamedTuple):
    """Tokens in lower case, the nearest first on both sides."""

    before: list[str]
    after: list[str]


@lru_cache(CACHED_WORDS)
def _spelling(token: str) -> str:
    return fold(token).lower()


def has_small_letters(text: str, start: int, end: int) -> bool:
    """In the span or close by."""
    return not (text[max(start - 20, 0) : min(end, start + _REACH)] + text[end : end + 20]).isupper()


def surroundings(text: str, start: int, end: int) -> Surroundings:
    before, after = text[max(start - _REACH, 0) : start], text[end : end + _REACH // 2]
    left, right = _tokens(tidy(before))[:-10:-1], _tokens(tidy(after))[:5]
    return Surroundings(list(map(_spelling, left)), list(map(_spelling, right)))
