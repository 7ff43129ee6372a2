"""What each word of a noun phrase can be, judged by itself and its neighbour."""

import re
from typing import NamedTuple

from ner_mtl.morphology.dictionary import ADJECTIVAL, Reading, Slot, is_known, likeliest, parses
from ner_mtl.normal.classes import NAME_TYPES, PLACE_TYPES, PREPOSITIONS, is_one_of
from ner_mtl.normal.labels import Kind
from ner_mtl.normal.nouns import noun_readings

# A reading that weighs less is too rare to rule anything in or out.
_PLAUSIBLE = 0.1
_is_figure = re.compile(r"\d+|[IVXХ]+").fullmatch
_ends_as_adjective = re.compile("(?:[кн]ий|ый|[вкн]ой|[вкн]ая|[ко]ие|ые|ое|[оеё]вы|ины)$").search


def _is_adjective(reading: Reading) -> bool:
    """The dictionary lists Приморский as a town and Воробьёвы as a family, but they may qualify a noun all the same."""
    is_name = reading.marks & {"Geox", "Surn"} and "Fixd" not in reading.marks
    return bool(reading.marks & ADJECTIVAL or (is_name and _ends_as_adjective(reading.nominative)))


class _Word(NamedTuple):
    readings: list[Reading]
    plausible: list[Reading]
    adjectives: list[Reading]


class Phrase:
    """`gaps` has what follows each word. The methods take a word's place in the phrase."""

    def __init__(self, written: list[str], gaps: list[str], kind: Kind, capitals_matter: bool) -> None:
        self.written, self.gaps, self.kind, self.capitals_matter = written, gaps, kind, capitals_matter
        self.words = [word.lower() for word in written]
        self._known: list[_Word | None] = [None] * len(written)

    def _word(self, place: int) -> _Word:
        if not (found := self._known[place]):
            word = self.written[place]
            may_be_name = self.kind is not Kind.OTHER and (
                len(self.words) == 1 or (word.istitle() and "ADJF" not in likeliest(self.words[place]))
            )
            every = noun_readings(word, self.kind, may_be_name, self.capitals_matter)
            plausible = [reading for reading in every if reading.weight > _PLAUSIBLE]
            found = self._known[place] = _Word(every, plausible, list(filter(_is_adjective, every)))
        return found

    def readings(self, place: int) -> list[Reading]:
        return self._word(place).readings

    def plausible(self, place: int) -> list[Reading]:
        return self._word(place).plausible

    def adjectives(self, place: int) -> list[Reading]:
        return self._word(place).adjectives

    def adjective(self, place: int, slots: list[Slot]) -> Reading | None:
        fitting = [reading for reading in self.adjectives(place) if reading.slot in slots]
        return max(fitting, key=lambda reading: reading.weight) if fitting else None

    def is_function_word(self, place: int) -> bool:
        word = self.words[place]
        is_short_for_a_noun = self.gaps[place].startswith(".")
        return not is_short_for_a_noun and (word in PREPOSITIONS or bool(likeliest(word) & {"PREP", "CONJ", "PRCL"}))

    def is_number(self, place: int) -> bool:
        return bool(_is_figure(self.written[place])) or {"NUMR", "nomn"} <= likeliest(self.words[place])

    def owns_next(self, place: int, slot: Slot) -> bool:
        """Сборной России is a noun and its tail, and only looks like an adjective and its noun."""
        if slot != ("gent", "femn") or not any("Geox" in r.marks and r.slot == slot for r in self.plausible(place + 1)):
            return False
        nouns = [r for r in self.plausible(place) if r.slot == slot and {"NOUN", "inan"} <= r.marks]
        return bool(nouns) and not any("Geox" in noun.marks for noun in nouns)

    def qualifies_next(self, place: int, slot: Slot) -> bool:
        """Городского may be a noun, but not in городского совета."""
        if not self.adjectives(place):
            return False
        slots = [r.slot for r in self.readings(place + 1) if "NOUN" in r.marks and r.slot[0] == slot[0]]
        return bool(self.adjective(place, slots)) and not self.owns_next(place, slot)

    def weight_undeclined(self, place: int) -> float:
        """How readily a word stands before the head without agreeing with it: 5 канала, Хоум Кредит банка."""
        word = self.words[place]
        marks = likeliest(word) if is_known(word) else frozenset()
        if self.is_number(place) or (place and word == "и") or "ADVB" in marks:
            return 1
        if self.gaps[place] != " " or not any(reading.slot[0] == "nomn" for reading in self.plausible(place)):
            return 0
        if marks and "Fixd" not in marks:
            if place == 1 and self.weight_undeclined(0) > 1:
                return 1
            return 0.1 if self.weight_of_tail(place + 1) < 1 and self.written[place + 1].istitle() else 0.01
        if self.kind is not Kind.OTHER and is_one_of(self.words[-1], NAME_TYPES - PLACE_TYPES):
            return 2
        is_abbreviation = self.capitals_matter and self.written[place].isupper()
        return 0 if is_abbreviation or marks & {"Abbr", "Geox", "Orgn"} else 0.3

    def weight_of_tail(self, start: int) -> float:
        """A tail is seldom in any case but the genitive or nominative: Луисе is no tail of Сан."""
        if start == len(self.words) or self.gaps[start - 1] != " " or self.is_function_word(start):
            return 1
        found = self.plausible(start)
        return 0.1 if found and not any(reading.slot[0] in ("gent", "nomn") for reading in found) else 1

    def heads(self, start: int, place: int) -> list[Reading]:
        """The word's readings, and one more: a span cut from Брянского и Донского фронтов names one front."""
        found, marks = self.readings(place), likeliest(self.words[place])
        if place != start + 1 or not {"NOUN", "plur"} <= marks:
            return found
        noun = parses(self.words[place])[0]
        slots = {adjective.slot for adjective in self.adjectives(start)}
        slot = str(noun.tag.case), str(noun.tag.gender)
        is_cut = noun.score > 0.5 and slot in slots and (slot[0], "plur") not in slots
        return [*found, Reading(noun.normal_form, slot, 0.3)] if is_cut else found
