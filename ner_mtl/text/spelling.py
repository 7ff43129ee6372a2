"""What a model sees of a word. Offsets never come from here: these forms change lengths."""

import re
import unicodedata
from typing import Literal

import regex

_LATIN, _CYRILLIC = "ABCEHKMOPTXaceopxy", "АВСЕНКМОРТХасеорху"
_TO_CYRILLIC = str.maketrans(_LATIN, _CYRILLIC)
_TO_LATIN = str.maketrans(_CYRILLIC, _LATIN)
_HYPHENS = str.maketrans("\u2010\u2011", "--")
# How pre-tokenised corpora spell quotation marks.
_TREEBANK_QUOTES = {"``": "«", "''": "»", "&#39;&#39;": "»", "&quot;": '"'}
# Spaces tell an opening " from a closing one, and a dash from a hyphen, but tokens have no spaces. So the first of each
# pair is respelt in its full-width form, which `clean` undoes and `fold` keeps apart.
OPENING_QUOTE, DASH = "\uff02", "\uff0d"
_PUNCTUATION = dict.fromkeys(f"{OPENING_QUOTE}„«", "«") | dict.fromkeys('"”»', "»") | dict.fromkeys(f"{DASH}–—", "—")
_mark_opening_quotes = re.compile(r'"(?:(?<!\w")(?=\w)|(?<!\S")(\s[^".!?\n]{1,200}\s")(?!\S))').sub
_mark_dashes = re.compile(r"-(?<!\S-)(?!\S)").sub

INVISIBLE = r"[\p{Cf}\p{Default_Ignorable_Code_Point}\x00-\x08\x0e-\x1b\x7f]"
COLOUR_CODE_TAIL = r"\[[0-9;]{0,20}m"  # after ESC, in text from a terminal
_drop_invisible = regex.compile(rf"\x1b{COLOUR_CODE_TAIL}|{INVISIBLE}").sub
_COMMON = " -~\n\r\tА-яЁё«»—–…№“”„’\xa0"
# The quick patterns find where to try the slow one.
_is_common = re.compile(f"[{_COMMON}]*+").fullmatch
_rare_runs = re.compile(rf"[^{_COMMON}](?:(?<=\x1b){COLOUR_CODE_TAIL}|[^{_COMMON}])*+").finditer
_SILENT = regex.compile(rf"(?:\x1b{COLOUR_CODE_TAIL}|[\p{{M}}{INVISIBLE}])++", regex.V1)
_drop_stress = re.compile("(?<=[\u0400-\u04ff\u0306\u0308])[\u0300\u0301]+|[\u0300\u0301]+(?=[\u0306\u0308])").sub
LONE_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON can carry one, and UTF-8 cannot
_MOST_MARKS = 100
_drop_piled_marks = regex.compile(rf"[\p{{M}}\uff9e\uff9f]{{{_MOST_MARKS}}}\K[\p{{M}}\uff9e\uff9f]*").sub
_is_plain = re.compile("[А-яЁё0-9]*|[A-Za-z0-9]*|[!-~«»—–]").fullmatch
_is_folded = re.compile("[А-я0-9]*|[!#-@«»—]").fullmatch
_has_cyrillic = re.compile("[\u0400-\u04ff]").search
_has_true_cyrillic = re.compile(f"(?![{_CYRILLIC}])[\u0400-\u04ff]").search
_has_true_latin = re.compile(f"(?![{_LATIN}])[A-Za-z]").search


def normalized(form: Literal["NFC", "NFKD"], text: str) -> str:
    """A letter keeps its first hundred combining marks, as Unicode's sorting of them takes quadratic time."""
    return unicodedata.normalize(form, _drop_piled_marks("", text) if len(text) > _MOST_MARKS else text)


def silent_runs(text: str) -> list[tuple[int, int, str]]:
    """The edits that delete combining marks and invisible characters."""
    if _is_common(text):
        return []
    return [(*run.span(), "") for rare in _rare_runs(text) for run in _SILENT.finditer(text, *rare.span())]


def _in_one_script(word: str) -> str:
    """Letters that only one script has decide; without any, the word is Cyrillic."""
    is_latin = _has_true_latin(word) and not _has_true_cyrillic(word)
    return word.translate(_TO_LATIN if is_latin else _TO_CYRILLIC)


def mark_punctuation(text: str) -> str:
    """The text, at the same length, with its opening straight quotes and its spaced hyphens respelt."""
    if '"' in text:
        text = _mark_opening_quotes(OPENING_QUOTE + r"\1", text)
    return _mark_dashes(DASH, text) if "-" in text else text


def clean(word: str) -> str:
    """The word without invisible characters and stress marks, composed, and in one script if it mixed two."""
    if _is_plain(word):
        return word
    if word in _TREEBANK_QUOTES:
        return _TREEBANK_QUOTES[word]
    word = normalized("NFKD", _drop_invisible("", LONE_SURROGATE.sub("\ufffd", word))).translate(_HYPHENS)
    if _has_cyrillic(word):
        word = _in_one_script(word)
    return unicodedata.normalize("NFC", _drop_stress("", word))


def fold(word: str) -> str:
    """`clean`, and further one spelling for ё and е, for look-alike words, and for each quotation mark and dash."""
    if _is_folded(word):
        return word
    if plain := _PUNCTUATION.get(word):
        return plain
    return clean(_in_one_script(unicodedata.normalize("NFKD", clean(word)))).replace("ё", "е").replace("Ё", "Е")


def look_alike_pattern(word: str) -> str:
    """A regular expression for a Cyrillic word in any letter case, with any Latin look-alikes."""
    cases = (letter.lower() + letter.upper() for letter in word)
    return "".join(f"[{both}{both.translate(_TO_LATIN)}]" for both in cases)
