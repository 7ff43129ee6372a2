"""The readings of one word in a place, an organisation or any other noun phrase."""

import re
from functools import lru_cache

from ner_mtl.morphology.dictionary import (
    ADJECTIVAL,
    CACHED_WORDS,
    CASES,
    PERSONAL,
    SLOTS,
    Reading,
    indeclinable,
    is_known,
    is_russian,
    known_ending,
    readings,
    scaled,
)
from ner_mtl.normal.endings import THINGS
from ner_mtl.normal.labels import Kind
from ner_mtl.normal.words import split_compound

# How much likelier than a common noun a proper one is.
_PREFERENCES = {
    Kind.PLACE: {"Geox": 6, "Orgn": 1, "Name": 0.4, "Surn": 0.4, "Patr": 0.1, "anim": 0.4},
    Kind.ORGANISATION: {"Orgn": 5, "Trad": 3, "Abbr": 2, "Geox": 1.5, "Name": 0.4, "Surn": 0.3, "Patr": 0.1},
    Kind.OTHER: {"Name": 0.5, "Surn": 0.3, "Patr": 0.1},
}
# The endings of 5-й and 5-го are the last letters of this word's forms.
_ORDINAL_FORMS = "пятый пятая пятое пятые пятого пятой пятому пятую пятым пятом пятых пятыми"
_has_adjectival_suffix = re.compile("(?:[сц]к|[ое]в|[^аеёиоуыэюя]н)(?:[иы][йехм]|[иы]ми|о[йем]|ого|ому|ая|ую)$").search
_split_ordinal = re.compile(r"(\d+)-([а-я]{1,3})").fullmatch
_split_foreign = re.compile("(.*[a-z])[-'’](?:а|у|е|ом|ем|я|ю|ы|ой)").fullmatch


def _unknown_readings(word: str, kind: Kind) -> list[Reading]:
    """pymorphy guesses well at adjectives, and at words like Ленобласти that end in a whole known word."""
    found = [r for r in readings(word) if "Fixd" not in r.marks and not r.marks & PERSONAL]
    guesses = THINGS.guess(word) or indeclinable(word)
    if ending := known_ending(word):
        found = [
            reading._replace(nominative=word.removesuffix(ending) + reading.nominative)
            for reading in readings(ending)
            if not reading.marks & PERSONAL
        ]
        # Минприроды is short for Министерство природы, but Минздрава has a case of its own.
        if word.startswith("мин") and any(r.slot[0] == "gent" and r.slot[1] != "masc" for r in found):
            return indeclinable(word)
        return [reading.times(4 if reading.slot[1] == "plur" else 10) for reading in found] + guesses
    adjectives = 6 if _has_adjectival_suffix(word) else 0.4
    nouns = 3 if kind is Kind.OTHER else 0.3
    return guesses + [r.times(adjectives if r.marks & ADJECTIVAL else 1 if "Geox" in r.marks else nouns) for r in found]


def _simple_readings(word: str, kind: Kind, may_be_name: bool) -> list[Reading]:
    if not is_russian(word) or (word == "групп" and kind is Kind.ORGANISATION):  # the English "group"
        return indeclinable(word)
    if not is_known(word):
        return _unknown_readings(word, kind)
    found = []
    for reading in readings(word):
        preference = next((value for mark, value in _PREFERENCES[kind].items() if mark in reading.marks), 1)
        found.append(reading.times(preference if "NOUN" in reading.marks else 1))
    if any("Fixd" in reading.marks for reading in found):  # in whatever gender the writer takes it
        found += indeclinable(word, 0.05)
    if may_be_name and not any(reading.marks & {"Geox", "Orgn"} for reading in found):
        guesses = THINGS.guess(word)
        if kind is Kind.PLACE:  # в Претории is Претория, though преторий is a word too
            shapes = {guess[:2]: guess.weight for guess in guesses}
            found = [r.times(0.7 + 0.5 * shapes.get(r[:2], 0)) if "NOUN" in r.marks else r for r in found]
        found += [guess.times(0.06) for guess in guesses]
    return found


def _ordinal_readings(number: str, ending: str) -> list[Reading]:
    return [
        reading._replace(nominative=f"{number}-{reading.nominative[-1]}")
        for form in _ORDINAL_FORMS.split()
        if form.endswith(ending)
        for reading in readings(form)
        if "ADJF" in reading.marks
    ]


def _declined_half(part: str, case: str, gender: str = "") -> Reading | None:
    """The first half of Каменске-Уральском declines. That of Альфа-банка and Санта-Барбары only looks so."""
    nouns = [reading for reading in readings(part) if "NOUN" in reading.marks] if is_known(part) else []
    if any(reading.slot[0] == "nomn" and reading.slot[1] != "plur" for reading in nouns) or len(part) < 4:
        return None
    fitting = [reading for reading in nouns if reading.slot[0] == case and "Name" not in reading.marks]
    return max(fitting, key=lambda reading: (reading.slot[1] == gender, reading.weight), default=None)


def _compound_readings(word: str, kind: Kind) -> list[Reading]:
    parts = split_compound(word)
    first, last = parts[0], parts[-1]
    if "на" in parts[2:-1] or (not is_russian(last) and is_russian(first)):  # Славянске-на-Кубани, Союза-2
        found = _simple_readings(first, kind, True) if len(first) > 3 else indeclinable(first)
        return [reading._replace(nominative=reading.nominative + word[len(first) :]) for reading in found]
    found = []
    if len(parts) == 3 and any({"nomn", "sing", "NOUN"} <= reading.marks for reading in readings(last)):
        halves = filter(None, (_declined_half(first, case) for case in CASES))  # Интерфакса-Украина
        found = [half._replace(nominative=half.nominative + word[len(first) :]) for half in halves]
    for reading in _simple_readings(last, kind, kind is Kind.PLACE) or indeclinable(last):
        half = _declined_half(first, *reading.slot) if len(parts) == 3 else None
        if half and (half.slot == reading.slot or ("NOUN" in reading.marks and _same_number(half, reading))):
            nominative = half.nominative + parts[1] + reading.nominative
            found.append(half._replace(nominative=nominative, weight=3 * reading.weight))
        else:
            found.append(reading._replace(nominative=word[: -len(last)] + reading.nominative))
    return found


def _same_number(a: Reading, b: Reading) -> bool:
    return (a.slot[1] == "plur") == (b.slot[1] == "plur")


@lru_cache(CACHED_WORDS)
def noun_readings(written: str, kind: Kind, may_be_name: bool, capitals_matter: bool) -> list[Reading]:
    """`capitals_matter` when the text around has small letters, so that a word in capitals is an abbreviation."""
    word = written.lower()
    if (ordinal := _split_ordinal(word)) and (found := _ordinal_readings(*ordinal.groups())):
        return scaled(found)
    if foreign := _split_foreign(word):  # Google'а
        return [Reading(foreign[1], slot, 1) for slot in SLOTS if slot[1] == "masc"]
    if len(split_compound(word)) > 1 and not is_known(word):
        found = _compound_readings(word, kind)
    else:
        found = _simple_readings(word, kind, may_be_name)
    found = scaled(found)
    if written.isupper() and not any(reading.marks & {"Geox", "Fixd", "Abbr"} for reading in found):
        if capitals_matter:
            found += indeclinable(word, 50 if len(word) < 5 else 0.02 if is_known(word) else 2)
        elif len(word) < 5 and not is_known(word):
            found += indeclinable(word, 2)
    if kind is Kind.ORGANISATION and may_be_name and len(word) < 5 and not written.istitle():  # от фифа
        found += indeclinable(word, 0.1)
    return scaled(found)
