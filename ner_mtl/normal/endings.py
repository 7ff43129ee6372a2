"""How names decline, for those that the dictionary lacks.

A row has a weight (how common such names are), the genders, the endings from nominative to prepositional ("-" is none),
and a pattern for the end of the stem. Where rows give the same reading, the first decides.
"""

import re
from collections import defaultdict

from ner_mtl.morphology.dictionary import CASES, Reading

_VOWEL = "[аеёиоуыэюя]"
_CONSONANT = "[бвгджзклмнпрстфхцчшщ]"
_HARD = "[бвдзлмнпрстф]"
_HUSHING = "[жчшщ]"
_POSSESSIVE = "..(?:[оеё]в|[иы]н)"
# Ends that Russian and most foreign names avoid: a stem with one lost a vowel (Кравц-а) or needs one (Петренк-о).
_CLUSTER = "(?:[бвгджзмптхчшщь]к|[бвгджзкмпсфхчшщ][лнрм]|[бвгдзмп]ц|[йь]ц)"
_looks_oblique = re.compile("..(?:[оеы]м|[ая]х|[ая]ми|ого|ому|ой)$").search

_PERSONS = f"""
2     masc            - а у а ым е                  {_POSSESSIVE}
2     femn            а ой ой у ой ой               {_POSSESSIVE}
0.5   plur            ы ых ым ых ыми ых             {_POSSESSIVE}
0.05  masc femn       а ы е у ой е                  ..[оеё]в
0.03  femn            - - - - - -                   ..[оеё]в
0.1   masc femn       - - - - - -                   {_POSSESSIVE}ых|ских
3     masc            ий ого ому ого им ом          [сц]к
3     femn            ая ой ой ую ой ой             [сц]к
0.3   plur            ие их им их ими их            [сц]к
1.2   masc            ий ого ому ого им ом          [гкх]
1.2   masc            ый ого ому ого ым ом          {_HARD}
0.6   masc            ой ого ому ого ым|им ом       {_HARD}|[гкх]
0.7   femn            ая ой ой ую ой ой             {_HARD}|[гкх]
0.8   masc            ий его ему его им ем          {_HUSHING}|н
0.3   femn            ая ей ей ую ей ей             {_HUSHING}
2     femn            а ы е у ой е                  (?:[оеё]в|ч|ш)н
1     masc            ец ца цу ца цом|цем це        [бвгдзмп]
0.3   masc            ец ца цу ца цом|цем це        [нрт]
0.5   masc            ец ьца ьцу ьца ьцом|ьцем ьце  л
1     masc            ец йца йцу йца йцом|йцем йце  {_VOWEL}
0.4   masc            ок ка ку ка ком ке            [еёо]н|[чшж]
2     masc            - а у а ом|ем е               ич|[ую]к|[яое]н|ер
0.15  masc            - а у а ом|ем е               {_CLUSTER}
1     masc            - а у а ом|ем е               {_CONSONANT}
0.8   masc            й я ю я ем е                  [аеоуэюя]
0.3   masc            й я ю я ем и                  и
1     masc            ь я ю я ем е                  [лрн]
0.3   masc            ь я ю я ем|ём е               {_CONSONANT}
0.4   femn            - - - - - -                   {_CONSONANT}|[йь]
0.35  masc femn       а ы е у ой е                  {_HARD}
0.35  masc femn       а ы е у ей|ой е               ц
0.3   masc femn       а и е у ой|ей е               [гкх]|{_HUSHING}
0.6   masc femn       я и и ю ей и                  и
0.25  masc femn       я и е ю ей е                  [ьй]|{_VOWEL}
0.08  masc femn       я и е ю ей|ёй е               {_CONSONANT}
0.03  masc femn       а и е у ей е                  [ое]
0.2   masc femn       - - - - - -                   [^ауцс]ки|[аеиоу]ски|[гх]и
0.05  masc femn       - - - - - -                   ии
1     masc femn       - - - - - -                   [оэи]|дзе|{_VOWEL}[ауе]|ье|[иы]х
0.2   masc femn       - - - - - -                   еску|[ая]ну|^...[ую]|^..[ую]
0.3   masc femn       - - - - - -                   е
0.05  masc femn       - - - - - -                   [ую]
0.04  masc femn       - - - - - -                   [аяы]
0.01  plur            ы ов ам ов ами ах             {_HARD}
0.01  plur            и ов|ей ам ов|ей ами ах       [гкх]|{_HUSHING}
"""

_THINGS = f"""
3     masc            - а у - ом е                  [сц]к|бург|град|стан|ленд|берг|банк|парк|таун|тон|порт
1     masc            - а у - ом|ым е               {_POSSESSIVE}
0.5   neut            о а у о ом|ым е               ..(?:[оеё]в|[иы]н)
1     masc            ец ца цу ец цом|цем це        [бвгдзмп]
0.1   masc            - а у - ом|ем е               {_CLUSTER}
1     masc            - а у - ом|ем е               {_CONSONANT}
0.8   masc            й я ю й ем е                  [аеоуэюя]
0.6   masc            ь я ю ь ем е                  [лрн]
2     masc            ь я ю ь ем е                  пол|вил|вилл
0.2   masc            ь я ю ь ем е                  {_CONSONANT}
0.4   femn            ь и и ь ью и                  ан|ост|ефт|ет
0.1   femn            ь и и ь ью и                  {_CONSONANT}
1.5   femn            а и е у ой е                  [вн]к
1.5   femn            а ы е у ей|ой е               иц|щин
0.6   femn            а ы е у ой|ей е               {_HARD}|ц
0.5   femn            а и е у ой|ей е               [гкх]|{_HUSHING}
1.5   femn            я и и ю ей и                  и
0.3   femn            я и е ю ей е                  [ьй]|{_VOWEL}
0.1   femn            я и е ю ей е                  {_CONSONANT}
0.6   neut            е я ю е ем е                  ь
0.2   neut            е я ю е ем и                  [ае]ни
0.3   plur            ы ов|ев ам ы ами ах           {_HARD}|ц
0.3   plur            и ов|ей ам и ами ах           [гкх]|{_HUSHING}
0.1   plur            ы - ам ы ами ах               {_VOWEL}{_HARD}
0.1   plur            и ей ям и ями ях              {_CONSONANT}|ь|{_VOWEL}
0.7   masc neut femn  - - - - - -                   [оэи]|{_VOWEL}[ауе]
0.15  masc neut femn  - - - - - -                   [еую]
0.04  masc femn       - - - - - -                   .
"""


class Declensions:
    def __init__(self, table: str) -> None:
        self._by_ending = defaultdict(list)
        for number, row in enumerate(table.strip().splitlines()):
            weight, genders, paradigm, stem = re.split("  +", row)
            fits, endings = re.compile(f"(?:{stem})$").search, paradigm.replace("-", "").split(" ")
            for case, variants in zip(CASES, endings, strict=True):
                slots = [(case, gender) for gender in genders.split()]
                for ending in variants.split("|"):
                    self._by_ending[ending].append((number, fits, endings[0], slots, float(weight)))

    def guess(self, word: str) -> list[Reading]:
        stems = [word[:cut] for cut in range(max(len(word) - 4, 2), len(word) + 1) if re.search(_VOWEL, word[:cut])]
        fitting = sorted(
            (number, stem + ending, slots, weight)
            for stem in stems
            for number, fits, ending, slots, weight in self._by_ending.get(word[len(stem) :], ())
            if fits(stem)
        )
        weights = {(form, slot): weight for _, form, slots, weight in reversed(fitting) for slot in slots}
        doubt = 0.1 if _looks_oblique(word) else 1
        return [
            Reading(form, slot, weight * (doubt if form == word else 1)) for (form, slot), weight in weights.items()
        ]


PERSONS, THINGS = Declensions(_PERSONS), Declensions(_THINGS)
