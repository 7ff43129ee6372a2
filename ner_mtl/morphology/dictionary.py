"""What pymorphy's dictionary says of a word in lower case."""

import re
from functools import cache, lru_cache
from typing import Any, NamedTuple

from ner_mtl.morphology import analyzer

CASES = ("nomn", "gent", "datv", "accs", "ablt", "loct")
# What words agree in besides case. The plural has no genders.
GENDERS = ("masc", "femn", "neut", "plur")
# A case and a gender.
Slot = tuple[str, str]
SLOTS = [(case, gender) for case in CASES for gender in GENDERS]
PERSONAL = frozenset({"Name", "Surn", "Patr"})
ADJECTIVAL = frozenset({"ADJF", "PRTF"})

CACHED_WORDS = 20_000
_MAIN_CASES = {case: case for case in CASES} | {"gen2": "gent", "acc2": "accs", "loc2": "loct"}
_IRREGULAR = frozenset({"Infr", "Arch", "Erro", "Dist", "Slng"})
_KEPT_MARKS = frozenset({"sing", "plur", "masc", "femn", "neut", "past", "pres", "actv", "pssv", "ADJF", "PRTF"})

is_russian = re.compile("(?=.{1,50}$)[а-яё]+(?:-[а-яё]+){0,4}").fullmatch


class Reading(NamedTuple):
    """One way to understand a word. Weights compare the readings of one word, and need not add up to 1."""

    nominative: str
    slot: Slot
    weight: float
    # OpenCorpora's grammemes, such as NOUN, Surn or Geox.
    marks: frozenset[str] = frozenset({"NOUN"})

    def times(self, factor: float) -> "Reading":
        return Reading(self.nominative, self.slot, self.weight * factor, self.marks)


@lru_cache(CACHED_WORDS)
def is_known(word: str, exactly: bool = False) -> bool:
    """`exactly` keeps е from standing for ё."""
    return bool(is_russian(word)) and analyzer().word_is_known(word, strict=exactly)


@lru_cache(CACHED_WORDS)
def parses(word: str) -> list[Any]:
    """pymorphy's analyses, the likeliest first. For an unknown word they are guesses by analogy."""
    return analyzer().parse(word) if is_russian(word) else []


def known_ending(word: str) -> str | None:
    """The longest known word, too long for chance, that this one ends in."""
    return next(filter(is_known, (word[start:] for start in range(2, len(word) - 4))), None)


@lru_cache(CACHED_WORDS)
def likeliest(word: str) -> frozenset[str]:
    """The grammemes of the word's likeliest analysis."""
    return found[0].tag.grammemes if (found := parses(word)) else frozenset()


@cache
def slots_of(marks: frozenset[str]) -> list[Slot]:
    genders = ["plur"] if "plur" in marks else [gender for gender in GENDERS if gender in marks]
    if "sing" in marks and ("ms-f" in marks or not genders):
        genders = ["masc", "femn"]
    return [(_MAIN_CASES[mark], gender) for mark in marks & _MAIN_CASES.keys() for gender in genders or GENDERS]


def shared_letters(a: str, b: str) -> int:
    """How many letters two words start with alike."""
    while not a.startswith(b):
        b = b[:-1]
    return len(b)


def _nominative(parse: Any, nominatives: list[Any]) -> Any:
    """The form that differs from this one in case alone. `parse.inflect` may stray to another stem or gender."""
    marks = parse.tag.grammemes
    wanted = marks & _KEPT_MARKS

    def distance(form: Any) -> tuple[int, int, int]:
        others = form.tag.grammemes
        return len(others & _IRREGULAR), len(others ^ marks), -shared_letters(form.word, parse.word)

    fitting = [form for form in nominatives if wanted <= form.tag.grammemes]
    return fitting[0] if len(fitting) == 1 else min(fitting, key=distance, default=parse)


def familiarity(form: Any) -> float:
    """From 0.6 to 1, by OpenCorpora's texts. Nothing else says that лагере is likelier лагерь than лагер."""
    return min(1, 0.6 + analyzer().prob_estimator.p_t_given_w.prob(form.word, form.tag))


@lru_cache(CACHED_WORDS)
def readings(word: str) -> list[Reading]:
    """The word's analyses that have a case."""
    found, lexemes = [], {}
    # Большого and Донского are rarely forms of больший and донский.
    twins = {parse.normal_form for parse in parses(word) if "ADJF" in parse.tag.grammemes}
    for parse in parses(word):
        marks = parse.tag.grammemes
        if not slots_of(marks) or "Init" in marks:
            continue
        nominative = parse
        if "nomn" not in marks and ("Fixd" not in marks or "Infr" in marks):  # МКАД declines in speech
            name = parse.normal_form, parse.tag.POS, marks & {"anim", "Name", "Surn", "Patr", "Geox"}
            if name not in lexemes:
                lexemes[name] = [form for form in parse.lexeme if "nomn" in form.tag.grammemes]
            nominative = _nominative(parse, lexemes[name])
        # The root softens the corpus's preference for a case, which the context knows better.
        weight = parse.score**0.5 * (0.3 if marks & _IRREGULAR else 1) * familiarity(nominative)
        if nominative.word[:-2] + "ой" in twins and nominative.word.endswith("ий"):
            weight *= 0.5
        found += [
            Reading(word if nominative is parse else nominative.word, slot, weight, marks) for slot in slots_of(marks)
        ]
    return found


def indeclinable(word: str, weight: float = 1) -> list[Reading]:
    """The word in every slot. Of genders that nothing tells apart, the masculine is the likeliest."""
    shares = {"masc": 1, "femn": 0.7, "neut": 0.5, "plur": 0.3}
    return [Reading(word, slot, weight * shares[slot[1]], frozenset({"NOUN", "Fixd"})) for slot in SLOTS]


def scaled(found: list[Reading]) -> list[Reading]:
    """The best of each set of like readings, on a scale where the best of all weighs 1."""
    best = {(r.nominative, r.slot, "NOUN" in r.marks): r for r in sorted(found, key=lambda r: r.weight)}
    top = max((reading.weight for reading in found), default=1)
    return [reading.times(1 / top) for reading in best.values()]
