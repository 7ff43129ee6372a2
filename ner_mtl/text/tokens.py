"""Text to tokens with offsets, in sentences. Training and tagging both start here."""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex

from ner_mtl.document import Language
from ner_mtl.text import japanese
from ner_mtl.text.sentences import cut_long, sentence_ends
from ner_mtl.text.spelling import COLOUR_CODE_TAIL, DASH, INVISIBLE, OPENING_QUOTE, look_alike_pattern, mark_punctuation


class Tokens(NamedTuple):
    # As in the text, but for `mark_punctuation`. To show a token, slice the text.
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

_COMMON = " -~\n\r\tА-яЁё«»—–…№“”„’\xa0"
# The quick pattern finds where to try the slow one.
_rare_runs = re.compile(rf"[^{_COMMON}](?:(?<=\x1b){COLOUR_CODE_TAIL}|[^{_COMMON}])*+").finditer
_SILENT = regex.compile(rf"(?:\x1b{COLOUR_CODE_TAIL}|[\p{{M}}{INVISIBLE}])++", regex.V1)
_MARKS = regex.compile(rf"(?:(?:(?!\p{{M}}){INVISIBLE})*+\p{{M}})+")


def _tokenize_visible(text: str) -> Tokens:
    parts = _split(mark_punctuation(text))
    bounds = list(accumulate(map(len, parts)))
    words, starts = parts[1::2], bounds[:-1:2]
    return Tokens(words, starts, bounds[1::2], sentence_ends(text, words, starts))


def _tokenize_japanese(text: str) -> Tokens:
    runs = tokenize(text)
    words, starts, ends = [], [], []
    for run, place in zip(runs.words, runs.starts, strict=True):
        for word in japanese.split_word(run):
            words.append(word)
            starts.append(place)
            ends.append(place := place + len(word))
    stops = [runs.ends[end - 1] for end in runs.sentence_ends]
    stops += [stop.end() for stop in japanese.SENTENCE_END.finditer(text)]
    return Tokens(words, starts, ends, cut_long(words, sorted({bisect_left(starts, stop) for stop in stops})))


def tokenize(text: str, language: Language = "general") -> Tokens:
    """Combining marks and invisible characters never decide a boundary; a word keeps those inside it and its marks."""
    if language == "ja":
        return _tokenize_japanese(text)
    silent = [run.span() for rare in _rare_runs(text) for run in _SILENT.finditer(text, *rare.span())]
    if not silent:
        return _tokenize_visible(text)
    kept = [text[start:end] for (_, start), (end, _) in pairwise([(0, 0), *silent, (len(text), 0)])]
    words, starts, ends, sentences = _tokenize_visible("".join(kept))
    # Offsets between two silent runs all move by the same amount.
    places, hidden = list(accumulate(map(len, kept))), list(accumulate(end - start for start, end in silent))
    touched = [bisect_left(ends, place) for place in places[:-1]]
    for offsets, bisect in (starts, bisect_left), (ends, bisect_right):
        bounds = [bisect(offsets, place) for place in places[:-1]] + [len(offsets)]
        for (first, end), shift in zip(pairwise(bounds), hidden, strict=True):
            offsets[first:end] = map(shift.__add__, offsets[first:end])
    for number in set(touched) - {len(words)}:
        if marks := _MARKS.match(text, ends[number]):
            ends[number] = marks.end()
        if words[number] not in (OPENING_QUOTE, DASH):
            words[number] = text[starts[number] : ends[number]]
    return Tokens(words, starts, ends, sentences)
