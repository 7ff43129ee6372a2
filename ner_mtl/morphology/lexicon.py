"""A word's lemmas and part of speech, looked up once for each spelling."""

import re
from functools import cache
from sys import intern
from typing import Any, Literal, NamedTuple

from ner_mtl.morphology import analyzer
from ner_mtl.text.spelling import fold

# "term": a noun, or a word in Latin letters. "function": a preposition, pronoun and the like, a number or a sign.
Kind = Literal["term", "adjective", "other", "function"]

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("Apro", "Anum", "NPRO", "NUMR", "PREP", "CONJ", "PRCL", "INTJ", "PRED"), "function"),
    **dict.fromkeys(("ADJF", "PRTF"), "adjective"),
    "NOUN": "term",
}
_NAMES = frozenset({"Name", "Surn", "Patr", "Geox", "Orgn", "Trad"})
NOMINAL: tuple[Kind, ...] = ("term", "adjective")
# A reading less probable than this is unlikely.
_UNLIKELY = 0.1
_LONGEST_WORD, _LONGEST_ABBREVIATION = 50, 5
_ENDING = re.compile("(?<=...)(?:[ое](?:го|му|[йм])|[ыи](?:ми?|[йхе])|[ая](?:ми?|[хя])|ую|[аяуюеыиьй])$")
_MOST_WORDS = 500_000  # kept at once


class Word(NamedTuple):
    spelling: str  # folded, in lower case
    lemma: str  # the likeliest
    lemmas: tuple[str, ...]  # all, and the spelling
    nominal_lemmas: tuple[str, ...]  # those as a noun or adjective
    kind: Kind
    is_name: bool  # may be a proper name
    is_genitive: bool  # may be
    is_common: bool  # may be no name
    stem: str = ""  # without a noun's or adjective's ending, and with a hyphen so that it is no lemma


def is_abbreviation(token: str) -> bool:
    return 1 < len(token) <= _LONGEST_ABBREVIATION and sum(map(str.isupper, token)) > 1


@cache
def _traits(tag: Any) -> tuple[Kind, bool, bool, bool]:
    """A reading's kind, and whether it is a participle, a name and a genitive."""
    kinds: list[Kind] = [kind for grammeme, kind in _KINDS.items() if grammeme in tag.grammemes]
    return (
        kinds[0] if kinds else "other",
        "PRTF" in tag.grammemes,
        not _NAMES.isdisjoint(tag.grammemes),
        "gent" in tag.grammemes,
    )


class Lexicon(dict[str, Word]):
    """`lexicon[token]`, for any token."""

    def __missing__(self, token: str) -> Word:
        spelling = fold(token).lower()
        if len(self) > _MOST_WORDS:
            self.clear()
        self[token] = self[spelling] = word = self.get(spelling) or self._analyse(spelling)
        return word

    def _analyse(self, spelling: str) -> Word:
        if not ("а" <= spelling[-1:] <= "я" and spelling.isalpha() and len(spelling) <= _LONGEST_WORD):
            is_term = spelling[:1].isalpha() and "-" not in spelling
            return Word(spelling, spelling, (spelling,), (), "term" if is_term else "function", False, True, False)
        lemmas: dict[str, bool] = {}
        chances: dict[Kind, float] = {}
        is_name = is_genitive = is_common = False
        for _, tag, lemma, chance, _ in analyzer().parse(spelling):
            kind, is_participle, names, genitive = _traits(tag)
            # A participle's lemma is its verb, whose other forms it should not match.
            lemma = intern(lemma.replace("ё", "е") + "+" * is_participle)
            lemmas[lemma] = lemmas.get(lemma) or kind in NOMINAL
            chances[kind] = chances.get(kind, 0) + chance
            is_name, is_genitive = is_name or names, is_genitive or genitive
            is_common = is_common or not names
        kind = max(chances, key=chances.__getitem__)
        if kind == "other":
            kind = next((nominal for nominal in NOMINAL if chances.get(nominal, 0) >= _UNLIKELY), kind)
        every = tuple({**lemmas, spelling: False})
        nominal = tuple(lemma for lemma, is_nominal in lemmas.items() if is_nominal)
        stem = _ENDING.sub("", spelling) + "-"
        nominal = every if nominal == every else nominal
        return Word(spelling, every[0], every, nominal, kind, is_name, is_genitive, is_common, stem)
