"""Where sentences end, given the tokens."""

import re
from bisect import bisect_left
from itertools import pairwise

from ner_mtl.text.spelling import fold

# A longer sentence is cut, which bounds the memory of training and tagging.
MAX_SENTENCE_TOKENS = 400

_LINE_BREAKS = "\n\r\x0b\x0c\x85\u2028\u2029"
# The group marks the usual case, which needs no closer look: a word too long for an abbreviation, a stop, a capital.
_POSSIBLE_END = re.compile(
    rf"[.!?…{_LINE_BREAKS}](?:(?<=[а-я]{{6}}\.)( )(?=[А-Я])|(?:(?<=[.!?…])[.!?…]*+[»”\"')]*+)?+\s*+)"
)
_NAME_FOLLOWS = (
    "ул пр просп пер пл наб бул им св гор пос дер обл оз ст см ср тел стр рис табл проф акад доц ген тов гр "
    "напр англ нем фр лат укр рус итал исп дж вл ал mr mrs ms dr st jr vs prof"
)
ABBREVIATIONS = frozenset(_NAME_FOLLOWS.split())


def _is_abbreviation(words: list[str], index: int) -> bool:
    word = fold(words[index])
    if len(word) > 1:
        return word.lower() in ABBREVIATIONS
    # "г. Тверь" goes on, and "1999 г." can end a sentence.
    return word.isalpha() and not (word == "г" and index > 0 and words[index - 1].isdigit())


def _ends_sentence(gap: str, words: list[str], following: int) -> bool:
    """`gap` is the stop, if any, and the space before `words[following]`."""
    if gap != ". " and any(character in _LINE_BREAKS for character in gap):
        return True
    if not gap[-1].isspace() or words[following][0].islower() or words[following] in (",", ";", ":"):
        return False
    return not (words[following - 1] == "." and following > 1 and _is_abbreviation(words, following - 2))


def _safest_cut(words: list[str], first: int) -> int:
    """Where to cut an overlong sentence: the late place that is least likely to be inside a name."""

    def safety(cut: int) -> tuple[bool, bool, bool, int]:
        before, after = fold(words[cut - 1]), fold(words[cut])
        return before in (",", ";", "."), before.islower() and after.islower(), 1 < len(after) < 4, cut

    return max(range(first + MAX_SENTENCE_TOKENS - 40, first + MAX_SENTENCE_TOKENS + 1), key=safety)


def cut_long(words: list[str], ends: list[int]) -> list[int]:
    """`ends`, with more added so that no sentence is longer than the limit."""
    if len(words) <= MAX_SENTENCE_TOKENS:
        return ends
    bounded, first = [], 0
    for end in ends:
        while end - first > MAX_SENTENCE_TOKENS:
            first = _safest_cut(words, first)
            bounded.append(first)
        bounded.append(end)
        first = end
    return bounded


def sentence_ends(text: str, words: list[str], starts: list[int]) -> list[int]:
    """For each sentence of a visible text, the number of the token after its last. A line break always ends one."""
    if not words:
        return []
    ends = []
    for gap in _POSSIBLE_END.finditer(text, starts[0], starts[-1]):
        following = bisect_left(starts, gap.end())
        if gap.lastindex or _ends_sentence(gap[0], words, following):
            ends.append(following)
    ends.append(len(words))
    return cut_long(words, ends)


def passage_ends(ends: list[int], limit: int) -> list[int]:
    """Join neighbouring sentences, as context for each other, while they fit in `limit` tokens. 0 joins none."""
    if not limit:
        return ends
    joined, first = [], 0
    for end, following in pairwise(ends):
        if following - first > limit:
            joined.append(end)
            first = end
    return joined + ends[-1:]
