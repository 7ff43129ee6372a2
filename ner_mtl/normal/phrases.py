"""A noun phrase: the head and the words that agree with it go into the nominative, and its tail stays."""

from collections.abc import Iterator

from ner_mtl.morphology.dictionary import GENDERS, PERSONAL, Reading, is_known, is_russian, likeliest
from ner_mtl.normal.classes import AGREEING_TYPES, PLACE_TYPES, is_one_of
from ner_mtl.normal.labels import Kind
from ner_mtl.normal.numerals import counted_forms
from ner_mtl.normal.phrase_words import Phrase
from ner_mtl.normal.words import OPENING_QUOTES, Analysis

# Agreement seldom happens by chance, so it speaks for an analysis.
_AGREEMENT = 5
# The weight of leaving a phrase as it is, though no analysis calls it a nominative; and if it seems to be a clause.
_VERBATIM, _CLAUSE = 0.002, 5


def _before(phrase: Phrase, start: int, place: int, head: Reading) -> tuple[list[str], float]:
    """The nominatives of the words from `start` up to the head, and their weight."""
    slots = [head.slot]
    if head.slot[1] == "plur" and "и" in phrase.words[start:place]:  # Тверской и Псковской областях
        slots += [(head.slot[0], gender) for gender in GENDERS if gender in head.marks]
    forms, weight = [], 1.0
    for other in range(start, place):
        if adjective := phrase.adjective(other, slots):
            forms.append(adjective.nominative)
            weight *= adjective.weight * (0.5 if phrase.owns_next(other, head.slot) else _AGREEMENT)
        else:
            forms.append(phrase.words[other])
            weight *= phrase.weight_undeclined(other)
    return forms, weight


def _second_name(phrase: Phrase, start: int, case: str, readiness: float) -> list[str]:
    """The nominatives of the words from `start`, if they are likelier in `case` than in the nominative already."""
    shares = {"nomn": 1, case: readiness}
    found = _analyses(phrase, start, with_followers=False)
    best = max(found, key=lambda analysis: analysis.weight * shares.get(analysis.slot[0], 0), default=None)
    return list(best.words) if best and best.slot[0] == case else []


def _ends_in_place_name(phrase: Phrase) -> bool:
    marks = {mark for reading in phrase.plausible(len(phrase.words) - 1) for mark in reading.marks}
    return not is_known(phrase.words[-1]) or "Geox" in marks or (phrase.kind is Kind.PLACE and not marks & PERSONAL)


def _after(phrase: Phrase, place: int, head: Reading) -> list[str]:
    """The nominatives of the words after the head, as far as they share its case."""
    following, case, gap = place + 1, head.slot[0], phrase.gaps[place].strip()
    if following == len(phrase.words) or case == "nomn" or set(gap) & set(OPENING_QUOTES + "("):
        return []
    word, is_last = phrase.words[following], following + 1 == len(phrase.words)
    if word == "и" and not is_last:  # Боснии и Герцеговины
        return ["и", *_second_name(phrase, following + 1, case, 10)]
    if gap in ("-", "–", "—") and "Geox" in head.marks and _ends_in_place_name(phrase):  # Осетии — Алании
        return _second_name(phrase, following, case, 2)
    if is_one_of(phrase.words[place], PLACE_TYPES) and head.slot[1] != "plur" and _ends_in_place_name(phrase):
        return _second_name(phrase, following, case, 1.5 if head.nominative in AGREEING_TYPES else 0.5)
    adjective = phrase.adjective(following, [head.slot]) if is_last and is_known(word) else None
    if not adjective or (case == "gent" and phrase.kind is Kind.ORGANISATION):
        return []
    # Улице Садовой, unlike улице Крупской.
    owners = [r for r in phrase.readings(following) if r.slot[0] == "gent" and {"NOUN", "anim"} <= r.marks]
    is_tail = "Surn" in adjective.marks or any(owner.weight > 0.5 * adjective.weight for owner in owners)
    return [] if is_tail else [adjective.nominative]


def _weight_as_head(phrase: Phrase, start: int, place: int, head: Reading) -> float:
    is_last = place + 1 == len(phrase.words)
    if not is_last and phrase.is_number(place):
        return 0.001
    if "NOUN" not in head.marks:
        return 0.7 if is_last and start == place else 0.05
    if not is_last and phrase.qualifies_next(place, head.slot):
        return 0.02
    return 1 if place == start or is_russian(phrase.words[place]) else 0.1


def _analyses(phrase: Phrase, start: int = 0, with_followers: bool = True) -> Iterator[Analysis]:
    """Try each word as the head, in each of its readings, for as long as the words before it could lead up to one."""
    words = phrase.words
    for place in range(start, len(words)):
        if len(words) > 1 and phrase.is_function_word(place):
            if place == start or words[place] != "и":
                return
            continue
        for head in phrase.heads(start, place):
            forms, weight = _before(phrase, start, place, head)
            if weight:
                forms += [head.nominative, *(_after(phrase, place, head) if with_followers else [])]
                end = start + len(forms)
                weight *= head.weight * _weight_as_head(phrase, start, place, head) * phrase.weight_of_tail(end)
                lacks_noun = "NOUN" not in head.marks and place + 1 == len(words)
                yield Analysis((*forms, *words[end:]), head.slot, weight, lacks_noun)
        if not phrase.weight_undeclined(place) and not phrase.adjectives(place):
            return


def phrase_analyses(phrase: Phrase) -> list[Analysis]:
    if counted := counted_forms(phrase.words, phrase.gaps):
        return [Analysis(tuple(counted), ("nomn", "plur"), 1)]
    first = phrase.words[0]
    starts_with_verb = is_known(first) and likeliest(first) & {"VERB", "INFN", "GRND", "PRTS"}
    verbatim = _CLAUSE if starts_with_verb and phrase.kind is Kind.OTHER else _VERBATIM
    return [*_analyses(phrase), Analysis(tuple(phrase.words), ("nomn", "masc"), verbatim)]
