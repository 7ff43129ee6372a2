"""Text to tokens with offsets, in sentences. Training and tagging both start here."""

import re
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import regex

from ner_mtl.text.sentences import sentence_ends
from ner_mtl.text.spelling import INVISIBLE, look_alike_pattern


class Tokens(NamedTuple):
    words: list[str]
    starts: list[int]
    ends: list[int]
    # For each sentence, the number of the token after its last.
    sentence_ends: list[int]


def _any_of(words: str) -> str:
    return "|".join(map(look_alike_pattern, words.split()))


# A hyphen is a token, as names end at it (Баку-Москва, экс-президент), save in кто-то, из-за, по-русски and 5-го.
_LETTER = r"[^\W_]"
_AFTER_PREFIX = "|".join(rf"(?<=\b{look_alike_pattern(prefix)}.)" for prefix in ("по", "во", "кое"))
_BOUND_PART = rf"(?:{_any_of('то либо нибудь таки за под')}|(?<=\d.)[^\W\d_]{{1,2}})(?!{_LETTER})"
_WORD_TAIL = rf"[.,:](?<=\d.)\d{_LETTER}*+|[-\u2010\u2011](?:{_BOUND_PART}|(?:{_AFTER_PREFIX}){_LETTER}++)"
_split = re.compile(rf"({_LETTER}++(?:{_WORD_TAIL})*+|\.\.\.|\S)").split

_has_rare_character = re.compile("[^ -~\n\r\tА-яЁё«»—–…№“”„’\xa0]").search
_SILENT = regex.compile(rf"[\p{{M}}{INVISIBLE}]+", regex.V1)
_MARKS = regex.compile(rf"(?:(?:(?!\p{{M}}){INVISIBLE})*+\p{{M}})+")


def _tokenize_visible(text: str) -> Tokens:
    parts = _split(text)
    bounds = list(accumulate(map(len, parts)))
    words, starts = parts[1::2], bounds[:-1:2]
    return Tokens(words, starts, bounds[1::2], sentence_ends(text, words, starts))


def tokenize(text: str) -> Tokens:
    """Combining marks and invisible characters never decide a boundary; a word keeps those inside it and its marks."""
    silent = [run.span() for run in _SILENT.finditer(text)] if _has_rare_character(text) else ()
    if not silent:
        return _tokenize_visible(text)
    visible = _tokenize_visible(_SILENT.sub("", text))
    is_visible = np.ones(len(text), bool)
    for start, end in silent:
        is_visible[start:end] = False
    original = is_visible.nonzero()[0]
    with_marks = {start: marks.end() for start, _ in silent if (marks := _MARKS.match(text, start))}
    starts = original[visible.starts].tolist()
    ends = [with_marks.get(end, end) for end in (original[np.array(visible.ends, np.intp) - 1] + 1).tolist()]
    words = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    return Tokens(words, starts, ends, visible.sentence_ends)
