"""A name as words between separators, and the way back from a dictionary's spelling to the writer's."""

import re
from functools import lru_cache
from typing import NamedTuple

import regex

from ner_mtl.morphology.dictionary import CACHED_WORDS, Slot, is_known, shared_letters
from ner_mtl.text.spelling import COLOUR_CODE_TAIL, INVISIBLE, clean
from ner_mtl.text.wrapping import is_compound

JOINERS = "-'’"
OPENING_QUOTES = '«"„“‘'
WORD = rf"[^\W_]+(?:[{JOINERS}][^\W_]+)*"

# Words at even places, and what joins them at odd ones.
split_compound = re.compile(f"([{JOINERS}])").split
# Separators at even places, and words at odd ones.
split_words = re.compile(f"({WORD})").split

_is_plain = re.compile(r"[ -@А-яЁё«»—–№]*").fullmatch
_drop_invisible = regex.compile(rf"\x1b{COLOUR_CODE_TAIL}|{INVISIBLE}").sub
_replace_letters = regex.compile(r"[\p{L}\p{M}\u2010\u2011]{1,80}", regex.V1).sub


class Analysis(NamedTuple):
    """One way to understand a whole name: its words in the nominative and in lower case, and the slot it stood in."""

    words: tuple[str, ...]
    slot: Slot
    weight: float
    # It is only adjectives.
    lacks_noun: bool = False


def keeps_hyphen(before: str, after: str) -> bool:
    """`wrapping.is_compound`, with the dictionary's help."""
    head, tail = clean(before).lower(), clean(after).lower().rstrip("-")
    if is_known(f"{head}-{tail}") or before[-1].isupper() != after[0].isupper():
        return True
    are_words = all(len(part) > 3 and is_known(part) for part in (head, tail))
    return not is_known(head + tail) and (are_words or is_compound(before, after))


def _clean_letters(match: regex.Match[str]) -> str:
    return "-".join(map(clean, re.split("[\u2010\u2011]", match[0])))


def tidy(text: str) -> str:
    """The text without invisible characters, stress marks and look-alike letters."""
    if _is_plain(text):
        return text
    return _replace_letters(_clean_letters, _drop_invisible("", text))


def key(text: str) -> str:
    """What two spellings of one name have in common."""
    return text.lower().replace("ё", "е")


@lru_cache(CACHED_WORDS)
def respell(written: str, form: str) -> str:
    """`form`, which is in lower case, with the capitals and the е or ё of the word that it comes from."""
    if key(written) == key(form):
        return written
    if (
        len(parts := split_compound(written)) > 1
        and all(parts)
        and len(parts) == len(new_parts := split_compound(form))
    ):
        return "".join(map(respell, parts, new_parts))
    shared = shared_letters(key(written), key(form))
    stem, ending = written[:shared], form[shared:]
    # Петра cannot show the ё of Пётр, whereas Семена for Семёна is the writer's choice.
    differs_in_yo = form[:shared] != stem.lower() and is_known(form, exactly=True)
    if differs_in_yo and not is_known(form[:shared] + written[shared:].lower(), exactly=True):
        stem = "".join(new.upper() if old.isupper() else new for old, new in zip(stem, form, strict=False))
    if written.isupper():
        return stem + ending.upper()
    return stem + (ending.capitalize() if written.istitle() and not stem else ending)
