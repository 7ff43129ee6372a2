"""The ways in which a vocabulary's entries are written, as tokens."""

import re
from collections.abc import Iterator, Sequence

from ner_mtl.gazetteer.entries import Entry
from ner_mtl.morphology.lexicon import Lexicon, is_abbreviation
from ner_mtl.text.spelling import fold
from ner_mtl.text.tokens import tokenize

_QUOTES = ("«", "»")
# A glossary with fewer one-word entries does not show how it uses capitals.
_ENOUGH_WORDS = 5
_is_plain = re.compile("[А-я ]*").fullmatch
_QUALIFIER = re.compile(r"(?<=\S) \([^()]*\)$")
_PARTICLES = frozenset({"де", "фон", "ван", "дер", "ден", "да", "ди", "дю", "ла", "ле", "ибн", "оглы", "кызы", "цу"})
_PATRONYMIC = re.compile(r"\w+(?:ич|вна|чна)")


def without_qualifier(title: str) -> str:
    return _QUALIFIER.sub("", title)


def _is_capitalised(words: list[str]) -> bool:
    return bool(words) and words[0][0].isupper() and all(word[0].isupper() or word in _PARTICLES for word in words)


def names_of(title: str, lexicon: Lexicon) -> list[str]:
    """Without a qualifier in brackets. "Пугачёв, Емельян Иванович" gives each usual order, the fullest first."""
    name = without_qualifier(title)
    surname, _, rest = name.partition(", ")
    given = rest.split()
    if "," in rest or surname.count(" ") > 2 or not _is_capitalised(given):
        return [name]
    if len(given) == 1 and not lexicon[rest].is_name:
        # "Москва, Кремль", or a person whose name the dictionary lacks.
        return [name, f"{rest} {surname}"]
    names = [f"{rest} {surname}", f"{surname} {rest}"]
    if len(given) == 2 and _PATRONYMIC.fullmatch(given[1]):
        names += [f"{given[0]} {surname}", f"{given[0][0]}. {given[1][0]}. {surname}"]
    return names


def form_words(text: str) -> tuple[str, ...]:
    """The folded tokens of a name, without quotes around the whole."""
    if _is_plain(text):  # only a shortcut
        return tuple(text.split())
    words = tuple(map(fold, tokenize(text).words))
    return words[1:-1] if words[:1] + words[-1:] == _QUOTES and words.count("«") == 1 else words


def _idle_capitals(entries: Sequence[Entry], lexicon: Lexicon) -> tuple[bool, bool]:
    """Whether glossaries open every term with a capital, and whether they are all in capitals, as dictionaries are."""
    names = [entry.name for entry in entries if entry.source == "glossary"]
    if any(name[0].islower() for name in names):
        return False, False
    words = [name for name in names if " " not in name]
    are_terms = len(words) >= _ENOUGH_WORDS and 2 * sum(lexicon[word].is_name for word in words) < len(words)
    are_shouted = all(map(str.isupper, words)) and not all(map(is_abbreviation, words))
    return are_terms, are_shouted and len(words) > 1


def entry_forms(entries: Sequence[Entry], lexicon: Lexicon) -> Iterator[tuple[int, bool, tuple[str, ...]]]:
    """An entry's number, whether this is an alias, and its words, with no capitals that are only typography."""
    are_terms, are_shouted = _idle_capitals(entries, lexicon)
    for number, entry in enumerate(entries):
        # A glossary may hold titles as Wikipedia writes them: "Канкрин, Егор Францевич", "Аврора (крейсер)".
        plain = names_of(entry.name, lexicon) if ", " in entry.name or entry.name.endswith(")") else ()
        for place, text in enumerate((entry.name, *entry.aliases, *plain)):
            is_idle = entry.source == "glossary" and (
                are_shouted or (are_terms and (text.istitle() or text[1:].islower()))
            )
            yield number, place > 0, form_words(text.lower() if is_idle else text)
