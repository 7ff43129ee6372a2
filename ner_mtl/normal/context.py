"""Which case and gender the words around a name lead one to expect."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import dropwhile, pairwise

from ner_mtl.morphology.dictionary import (
    CACHED_WORDS,
    CASES,
    GENDERS,
    PERSONAL,
    SLOTS,
    Slot,
    is_known,
    likeliest,
    parses,
    slots_of,
)
from ner_mtl.normal.classes import AGREEING_TYPES, NAME_TYPES, PREPOSITIONS, RELATIVES, is_one_of
from ner_mtl.normal.surroundings import Surroundings
from ner_mtl.normal.verbs import agrees, takes_no_person
from ner_mtl.normal.words import OPENING_QUOTES

Expectation = dict[Slot, float]

_VERBAL = frozenset({"VERB", "INFN", "GRND", "PRTF", "PRTS"})
_OBJECTS = frozenset({"его", "ее", "их"})
_QUOTES = frozenset(OPENING_QUOTES + "»”'")


def _by_case(*weights: float) -> Expectation:
    """From a weight for each of CASES."""
    return {slot: weights[CASES.index(slot[0])] for slot in SLOTS}


_OPENING = _by_case(1, 0.06, 0.1, 0.12, 0.08, 0.02)
_ANYWHERE = _by_case(1, 0.3, 0.25, 0.3, 0.25, 0.1)
_AFTER_NOUN = _by_case(0.35, 1, 0.25, 0.12, 0.15, 0.03)
_IN_LIST = _by_case(1, 0.12, 0.12, 0.08, 0.12, 0.05)
_AFTER_NAME_TYPE = _by_case(1, 0.3, 0.1, 0.1, 0.1, 0.05)
_QUOTED_AFTER_NAME_TYPE = _by_case(1, 0.01, 0.001, 0.001, 0.001, 0.001)


@lru_cache(CACHED_WORDS)
def _slots(word: str, mark: str | None = None, without: str | None = None) -> Expectation:
    """The slots that a word may stand in, the likeliest weighing 1."""
    found: Expectation = {}
    for parse in parses(word):
        if (mark is None or mark in parse.tag.grammemes) and without not in parse.tag.grammemes:
            for slot in slots_of(parse.tag.grammemes):
                found.setdefault(slot, (parse.score / parses(word)[0].score) ** 0.5)
    return found


def _with_cases_of(word: str, share: float, base: Expectation) -> Expectation:
    cases = {case: weight for (case, _), weight in reversed(_slots(word).items())}
    return {slot: max(weight, share * cases.get(slot[0], 0)) for slot, weight in base.items()}


def _in_list(previous: str) -> Expectation:
    if "Fixd" in likeliest(previous):
        return _IN_LIST
    return _OPENING if "nomn" in likeliest(previous) and is_known(previous) else _with_cases_of(previous, 0.7, _IN_LIST)


def _is_subject(word: str, verb: frozenset[str]) -> bool:
    is_noun = likeliest(word) & {"NOUN", "NPRO"} and "nomn" in likeliest(word) and word not in ("это", "что")
    return bool(is_noun) and any(case == "nomn" and agrees(verb, gender) for case, gender in _slots(word))


def _is_filler(word: str) -> bool:
    return word in _QUOTES or (word not in PREPOSITIONS and bool(likeliest(word) & {"ADVB", "PRCL"}) and is_known(word))


def _after_verb(verb: frozenset[str], earlier: list[str], in_list: bool) -> Expectation:
    has_subject = _is_subject(next(dropwhile(_is_filler, earlier), ""), verb)
    expected = _by_case(0.04, 0.04, 0.3, 0.4 if "tran" in verb else 0.03, 0.3, 0.005)
    if has_subject:
        return expected
    clashing = 0.3 if in_list and agrees(verb, "plur") else 0.04
    return expected | {("nomn", gender): 1 if agrees(verb, gender) else clashing for gender in GENDERS}


def _titles(before: list[str]) -> Iterator[tuple[int, str]]:
    """Words for people in the noun phrase just before, with their distances: министру по делам Крыма."""
    for distance, word in enumerate(before):
        marks = likeliest(word)
        if not (word[:1].isalnum() or word in _QUOTES) or (is_known(word) and marks & _VERBAL):
            return
        if is_known(word) and {"NOUN", "anim"} <= marks and not (distance and marks & PERSONAL):
            yield distance, word


def _after_titles(before: list[str], is_one_word: bool) -> Expectation:
    """A person shares the case of a title, or else is in the genitive."""
    expected = {slot: weight * 0.6 for slot, weight in _AFTER_NOUN.items()}
    for number, (distance, word) in enumerate(_titles(before)):
        if distance and not number and likeliest(before[0]) & {"Geox", "Orgn", "Abbr", "Trad"}:
            expected = {slot: weight * 0.3 for slot, weight in expected.items()}  # a name ends a chain of genitives
        is_name = likeliest(word) & PERSONAL
        strength = 10.0 if is_name else 1 if not PREPOSITIONS.keys().isdisjoint(before[:distance]) else 3
        if is_one_word and not distance and is_one_of(word, RELATIVES):
            strength = 0.5
        for (case, gender), weight in _slots(word, "anim").items():
            expected[case, gender] = max(expected[case, gender], weight * strength)
            if gender != "femn" and not is_name:  # a woman may be a министр, and plural titles precede lists
                for other in "masc", "femn":
                    expected[case, other] = max(expected[case, other], weight * strength * 0.3)
    return expected


def _from_before(
    before: list[str], after: list[str], is_person: bool, is_one_word: bool, is_quoted: bool
) -> Expectation:
    if not before:
        return _OPENING
    if before[0] in _OBJECTS and likeliest("".join(before[1:2])) & _VERBAL:  # забил его Кагава
        return _ANYWHERE
    word = re.sub(r"^\d+-(?=\w{4})", "", before[0])  # 35-летний
    marks = likeliest(word)
    if cases := PREPOSITIONS.get(word):
        return {slot: cases.get(slot[0], 0.002) for slot in SLOTS}
    if word in (",", "и", "или") or (word in ("—", "-", "(") and not is_person):
        return _in_list(next(dropwhile(_QUOTES.__contains__, before[1:]), ""))
    if before[:2] == [".", "им"]:
        return _from_before(["у"], after, is_person, is_one_word, is_quoted)
    if word == "." and len(before) > 1 and len(before[1]) < 4 and "Abbr" in likeliest(before[1]):
        return _ANYWHERE
    if not word[:1].isalnum() and word not in _QUOTES:
        return _ANYWHERE if word == ")" else _OPENING
    if not is_person and is_one_of(word, NAME_TYPES):
        share = 1 if is_one_of(word, AGREEING_TYPES) else 0.3
        return _QUOTED_AFTER_NAME_TYPE if is_quoted else _with_cases_of(word, share, _AFTER_NAME_TYPE)
    if is_known(word) and marks & _VERBAL:
        expected = _after_verb(marks, before[1:], in_list=after[:1] in (["и"], [","], ["("]))
        if is_person and "femn" in marks and takes_no_person(word):  # so this Белова is no form of Белов
            return expected | {("gent", "masc"): 0.002, ("accs", "masc"): 0.002}
        return expected
    if "ADJF" in marks and not marks & {"Subx", "Fixd"}:
        agreeing = _slots(word, without="inan" if is_person else None)
        return {slot: max(0.04, 2 * agreeing.get(slot, 0)) for slot in SLOTS}
    if "NOUN" in marks or not is_known(word):
        return _after_titles(before, is_one_word) if is_person else _AFTER_NOUN
    return _ANYWHERE


def expectation(around: Surroundings, is_person: bool, is_one_word: bool, starts_with_quote: bool) -> Expectation:
    before, after = around.before, list(dropwhile(_is_filler, around.after))
    if not before and not around.after:
        return _ANYWHERE
    is_quoted = bool(before) and (before[0] == "«" or (before[0] in _QUOTES and not _QUOTES.isdisjoint(around.after)))
    expected = _from_before(before[is_quoted:], after, is_person, is_one_word, is_quoted or starts_with_quote)
    verb = likeliest(after[0]) if after and is_known(after[0]) else frozenset()
    if not verb & {"VERB", "PRTS"}:
        return expected
    # The name is the verb's subject, unless a noun on either side is.
    ungoverned = [word for word, earlier in pairwise([*before, ""][is_quoted:][:4]) if earlier not in PREPOSITIONS]
    next_noun = next(dropwhile(lambda word: {"ADJF", "nomn"} <= likeliest(word), after[1:]), "")
    has_rival = any(_is_subject(word, verb) for word in [next_noun, *after[1:2], *ungoverned])
    agreeing, clashing = 1.5 if has_rival else 12, 0.1 if is_person else 0.6
    # Nor can a person be its object, if it takes none or no other subject can follow: Белова сказала, что...
    is_free = is_person and not has_rival and expected in (_OPENING, _ANYWHERE)
    if is_free and ("intr" in verb or not "".join(after[1:2]).isalnum()):
        agreeing *= 10
    return {
        (case, gender): weight * (1 if case != "nomn" else agreeing if agrees(verb, gender) else clashing)
        for (case, gender), weight in expected.items()
    }


def fit_to_next_noun(around: Surroundings, slot: Slot) -> float:
    """How well an adjective in this slot suits the noun after it, which the span left out: Тверской (улице)."""
    noun = next(dropwhile(lambda word: word == "и" or "ADJF" in likeliest(word), around.after), "")
    if "NOUN" not in likeliest(noun):
        return 1.1 if slot[1] == "masc" else 1
    is_one_of_several = "plur" in likeliest(noun) and slot[1] in likeliest(noun) and "и" in around.after
    return 1 + 20 * _slots(noun, "NOUN").get((slot[0], "plur") if is_one_of_several else slot, 0)
