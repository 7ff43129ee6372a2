"""Phrases that count. In the nominative, the number sets the case of its noun: два года, пять лет."""

import re

from ner_mtl.morphology.dictionary import ADJECTIVAL, is_known, likeliest, parses, readings
from ner_mtl.normal.classes import word_set

_FEW = {"два", "две", "три", "четыре", "оба", "обе", "полтора", "полторы"}
_BY_GENDER = [
    dict(zip(("masc", "femn", "neut"), forms.split(), strict=True))
    for forms in ("один одна одно", "два две два", "оба обе оба", "полтора полторы полтора")
]
_MONTHS = word_set("января февраля марта апреля мая июня июля августа сентября октября ноября декабря")
_PLURAL_GENITIVES = {"год": "лет", "человек": "человек"}


def _is_numeral(word: str) -> bool:
    return word.isdecimal() or (is_known(word) and any("NUMR" in reading.marks for reading in readings(word)))


def _is_one(word: str) -> bool:
    return any(parse.normal_form == "один" for parse in parses(word))


def _counted(word: str, number: str, is_fraction: bool) -> tuple[str, str] | None:
    """The noun as it follows this number, and its gender. None if the number only says which: 5 канала."""
    nouns = [parse for parse in parses(word) if "NOUN" in parse.tag]
    is_few = is_fraction or number in _FEW or re.search("(?<!1)[234]$", number)
    is_one = not is_fraction and (re.search("(?<!1)1$", number) or _is_one(number))
    marks = {"sing", "nomn"} if is_one else {"sing", "gent"} if is_few else {"plur", "gent"}
    is_year = len(number) == 4 and number.isdecimal() and word.startswith("год")
    if not nouns or is_year:
        return None
    if fitting := next((parse for parse in nouns if marks <= parse.tag.grammemes), None):
        return word, str(fitting.tag.gender)
    noun = next((parse for parse in nouns if "plur" in parse.tag and "nomn" not in parse.tag), None)
    if noun is None or (form := noun.inflect(marks)) is None:
        return None
    return _PLURAL_GENITIVES.get(noun.normal_form, form.word) if "plur" in marks else form.word, str(noun.tag.gender)


def counted_forms(words: list[str], gaps: list[str]) -> list[str] | None:
    """The nominative of each word, given in lower case, if the phrase starts with a cardinal number."""
    size = next((number for number, word in enumerate(words) if not _is_numeral(word)), len(words))
    if not size or (size < len(words) and "Anum" in likeliest(words[size]) and not _is_one(words[size])):
        return None  # двадцать первого века
    size += size < len(words) and _is_one(words[size])
    numbers = [
        next((reading.nominative for reading in readings(word) if "NUMR" in reading.marks or _is_one(word)), word)
        for word in words[:size]
    ]
    rest = words[size:]
    head = next((number for number, word in enumerate(rest) if not likeliest(word) & ADJECTIVAL), None)
    if head is None or rest[head] in _MONTHS or ":" in gaps[: size - 1]:
        return numbers + rest
    counted = _counted(rest[head], numbers[-1], is_fraction=size > 1 and gaps[size - 2] in ",.")
    if counted is None:
        return None if words[size - 1].isdecimal() else numbers + rest
    noun, gender = counted
    for forms in _BY_GENDER:
        if numbers[-1] in forms.values():
            numbers[-1] = forms.get(gender, forms["masc"])
    adjectives = rest[:head]
    if noun != rest[head]:
        adjectives = [(parses(word)[0].inflect({"plur", "gent"}) or parses(word)[0]).word for word in adjectives]
    return [*numbers, *adjectives, noun, *rest[head + 1 :]]
