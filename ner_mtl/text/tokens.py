"""Text to tokens with offsets, in sentences. Training and tagging both start here."""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import NamedTuple

import regex

from ner_mtl.document import Language
from ner_mtl.text import japanese
from ner_mtl.text.edits import EditedText
from ner_mtl.text.layout import Layout
from ner_mtl.text.sentences import cut_long, sentence_ends
from ner_mtl.text.spelling import DASH, INVISIBLE, OPENING_QUOTE, look_alike_pattern, mark_punctuation, silent_runs


class Tokens(NamedTuple):
    # As in the visible text, but for `mark_punctuation`. A token's slice of the source may hold markup or a line break.
    words: list[str]
    starts: list[int]
    ends: list[int]
    # For each sentence, the number of the token after its last.
    sentence_ends: list[int]

    def touching(self, start: int, end: int) -> tuple[int, int]:
        """The first token that shares a character with this stretch, and the one after the last."""
        return bisect_right(self.ends, start), bisect_left(self.starts, end)


def _any_of(words: str) -> str:
    return "|".join(map(look_alike_pattern, words.split()))


# A hyphen is a token, as names end at it (Баку-Москва, экс-президент), save in кто-то, из-за, по-русски and 5-го.
_LETTER = r"[^\W_]"
_AFTER_PREFIX = "|".join(rf"(?<=\b{look_alike_pattern(prefix)}.)" for prefix in ("по", "во", "кое"))
_BOUND_PART = rf"(?:{_any_of('то либо нибудь таки за под')}|(?<=\d.)[^\W\d_]{{1,2}})(?!{_LETTER})"
_WORD_TAIL = rf"[.,:](?<=\d.)\d{_LETTER}*+|[-\u2010\u2011](?:{_BOUND_PART}|(?:{_AFTER_PREFIX}){_LETTER}++)"
# Russian letters, and then the look at the next character, are only shortcuts.
_WORD = rf"{_LETTER}[а-я]*+(?:(?= )|{_LETTER}*+(?:{_WORD_TAIL})*+)"
_split = re.compile(rf"({_WORD}|\.\.\.|\S)").split

_MARKS = regex.compile(rf"(?:(?:(?!\p{{M}}){INVISIBLE})*+\p{{M}})+")


def _tokenize_plain(text: str) -> Tokens:
    parts = _split(mark_punctuation(text))
    bounds = list(accumulate(map(len, parts)))
    words, starts = parts[1::2], bounds[:-1:2]
    return Tokens(words, starts, bounds[1::2], sentence_ends(text, words, starts))


def _tokenize_japanese(text: str) -> Tokens:
    runs = tokenize_visible(text)
    words, starts, ends = [], [], []
    for run, place in zip(runs.words, runs.starts, strict=True):
        for word in japanese.split_word(run):
            words.append(word)
            starts.append(place)
            ends.append(place := place + len(word))
    stops = [runs.ends[end - 1] for end in runs.sentence_ends]
    stops += [stop.end() for stop in japanese.SENTENCE_END.finditer(text)]
    return Tokens(words, starts, ends, cut_long(words, sorted({bisect_left(starts, stop) for stop in stops})))


def tokenize_visible(text: str, language: Language = "general") -> Tokens:
    """For the text of a `Layout`.

    Combining marks and invisible characters never decide a boundary; a word keeps those inside it and its marks.
    """
    if language == "ja":
        return _tokenize_japanese(text)
    if not (silent := silent_runs(text)):
        return _tokenize_plain(text)
    plain = EditedText(text, silent)
    words, starts, ends, sentences = _tokenize_plain(plain.text)
    starts, ends = plain.to_source(starts, ends)
    for number in {bisect_left(ends, start) for start, _, _ in silent} - {len(words)}:
        if marks := _MARKS.match(text, ends[number]):
            ends[number] = marks.end()
        if words[number] not in (OPENING_QUOTE, DASH):
            words[number] = text[starts[number] : ends[number]]
    return Tokens(words, starts, ends, sentences)


def tokenize(text: str, language: Language = "general") -> Tokens:
    """The tokens and sentences of what a reader sees in the text, with offsets into the text as it is given."""
    layout = Layout(text)
    words, starts, ends, sentences = tokenize_visible(layout.text, language)
    return Tokens(words, *layout.to_source(starts, ends), sentences)


def entity_breaks(visible: str, tokens: Tokens) -> list[int]:
    """The tokens that no entity runs into: each sentence's first, but after a stop within a line (Yahoo! Finance)."""
    starts, ends = tokens.starts, tokens.ends
    return [
        first
        for first in tokens.sentence_ends[:-1]
        if not visible.endswith((".", "!", "?", "…"), 0, ends[first - 1])
        or len(visible[ends[first - 1] - 1 : starts[first] + 1].splitlines()) > 1
    ]


def entity_breaks_in_source(text: str, tokens: Tokens) -> list[int]:
    """`entity_breaks` for tokens with offsets into the text as it is given."""
    layout = Layout(text)
    return entity_breaks(layout.text, Tokens(tokens.words, *layout.from_source(*tokens[1:3]), tokens.sentence_ends))
