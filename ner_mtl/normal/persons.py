"""A person's name: its words, in any order, stand in one case and one gender."""

import re
from collections import defaultdict
from functools import lru_cache

from ner_mtl.morphology.dictionary import (
    CACHED_WORDS,
    CASES,
    PERSONAL,
    Reading,
    Slot,
    is_known,
    is_russian,
    readings,
    scaled,
)
from ner_mtl.normal.classes import word_set
from ner_mtl.normal.endings import PERSONS
from ner_mtl.normal.words import Analysis, key, split_compound

_SLOTS = [(case, gender) for case in CASES for gender in ("masc", "femn", "plur")]
_PARTICLES = word_set(
    "и де ди да ду дю дос дель делла дер ден ла ле фон цу ван бен бин ибн аль эль ал ар ас ат аш аз ан ад абу "
    "оглы оглу кызы гызы заде сен сент мак"
)
_KEPT = 6


def is_given_name(word: str) -> bool:
    return is_known(word) and any("Name" in reading.marks and reading.weight > 0.2 for reading in readings(word))


def _from_dictionary(word: str) -> list[Reading]:
    found = []
    known = readings(word) if is_known(word) else []
    declined = [r.weight for r in known if r.marks & {"Name", "Geox"} and r.slot[1] != "plur" and "Fixd" not in r.marks]
    for reading in known:
        marks, gender = reading.marks, reading.slot[1]
        # The dictionary has Анне and Софии as names of their own, but they are far likelier forms of Анна and София.
        if "Fixd" in marks and word.endswith(("е", "ии")) and reading.weight < 1.5 * max(declined, default=0):
            continue
        if gender == "neut" or "Abbr" in marks:
            continue
        if marks & PERSONAL:
            factor = 1 if gender != "plur" else 0.1 if "Surn" in marks else 0.003
            found.append(
                reading._replace(
                    weight=factor * (3 + (20 * reading.weight**2 if "Name" in marks else 4 * reading.weight))
                )
            )
        elif gender == "plur":
            found.append(reading.times(0.3 if "anim" in marks else 0.003))
        elif "Poss" not in marks:
            # A title, an epithet, or a surname that is a common word: царя, Грозного, Зайца.
            found.append(reading._replace(weight=(1.5 if marks & {"anim", "ADJF"} else 0.5) * (0.5 + reading.weight)))
    return found


@lru_cache(CACHED_WORDS)
def _simple_readings(word: str) -> list[Reading]:
    known = _from_dictionary(word)
    names = {key(r.nominative) for r in known if r.marks & PERSONAL and r.slot[1] != "plur"}
    surnames = {key(r.nominative): r.weight for r in known if "Surn" in r.marks and r.slot[1] != "plur"}
    guesses = []
    for guess in PERSONS.guess(word):
        # The dictionary may list a surname for one sex only.
        if (weight := surnames.get(key(guess.nominative))) and guess.weight > 0.1:
            guesses.append(guess._replace(weight=weight * 0.3))
        else:
            guesses.append(guess.times(0.5 if names else 1))
    return scaled(known + guesses)


def _options(word: str, is_last: bool) -> dict[Slot, dict[str, float]]:
    """For each slot, the nominatives of a word that has no hyphen."""
    if len(word) < 2 or not is_russian(word) or (word in _PARTICLES and not is_last):
        return {slot: {word: 1} for slot in _SLOTS}
    found = _simple_readings(word)
    # Only the last word of Ким Чен Ына and Жюль Верна declines.
    is_short = len(re.findall("[аеёиоуыэюя]", word)) < 2
    as_written = max((r.weight for r in found if r.slot[0] == "nomn"), default=0)
    readiness = (0.1 if is_short else 0.002) if is_given_name(word) else (0.6 if is_short else 0.02)
    frozen = 0.0005 + as_written * (0.001 if is_last else readiness)
    options = {slot: {word: frozen} for slot in _SLOTS}
    for reading in found:
        forms = options[reading.slot]
        # Women's given names end in a vowel more often than surnames do.
        is_womanly = not is_last and reading.slot[1] == "femn" and reading.nominative.endswith(("а", "я"))
        weight = min(1, 2 * reading.weight) if is_womanly and not is_known(word) else reading.weight
        forms[reading.nominative] = max(weight, forms.get(reading.nominative, 0))
    return options


def _compound_options(word: str, is_last: bool) -> dict[Slot, dict[str, float]]:
    """The halves of Лисиной-Корф decline each in its own way, and the first of Бонч-Бруевича does not."""
    *firsts, last = split_compound(word)
    options = _options(last, is_last or bool(firsts))
    for part, joiner in zip(firsts[-2::-2], firsts[::-2], strict=True):
        own = _options(part, False)
        for slot in _SLOTS:
            nominative, weight = max(own[slot].items(), key=lambda option: option[1])
            if weight < 0.2:
                nominative, weight = part, 0.2
            options[slot] = {nominative + joiner + rest: weight * share for rest, share in options[slot].items()}
    return options


def person_analyses(words: list[str], gaps: list[str]) -> list[Analysis]:
    """`gaps` has what follows each word."""
    beams: dict[Slot, list[tuple[float, tuple[str, ...]]]] = defaultdict(lambda: [(1, ())])
    words = [word.lower() for word in words]
    for number, (word, gap) in enumerate(zip(words, gaps, strict=True)):
        is_initial = gap.startswith(".") and len(word) < 4 and (len(words) > 1 + number or len(word) < 3)
        is_last = all(len(other) < 2 or not is_russian(other) for other in words[number + 1 :])
        options = {slot: {word: 1.0} for slot in _SLOTS} if is_initial else _compound_options(word, is_last)
        for case, gender in _SLOTS:
            forms = options[case, gender]
            if gender == "plur" and "и" in words and not is_last:  # Бориса и Анны Ивановых
                forms = max(options[case, "masc"], options[case, "femn"], key=lambda forms: max(forms.values()))
            longer = [(w * share, (*done, form)) for w, done in beams[case, gender] for form, share in forms.items()]
            beams[case, gender] = sorted(longer, reverse=True)[:_KEPT]
    return [Analysis(forms, slot, weight) for slot, beam in beams.items() for weight, forms in beam]
