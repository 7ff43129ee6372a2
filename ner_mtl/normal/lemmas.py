"""The normal form of a word that is labelled with its part of speech is its lemma."""

import re

from ner_mtl.morphology.dictionary import PERSONAL, familiarity, is_known, likeliest, parses, readings
from ner_mtl.normal.labels import Kind
from ner_mtl.normal.words import respell

# For each label of Universal Dependencies, the parts of speech of OpenCorpora that it covers.
_COVERED = {
    "NOUN": {"NOUN"},
    "ADJ": {"ADJF", "ADJS", "COMP"},
    "VERB": {"VERB", "INFN", "GRND", "PRTF", "PRTS"},
    "AUX": {"VERB", "INFN", "GRND", "PRTF"},
    "PRON": {"NPRO", "Apro"},
    "DET": {"Apro"},
    "NUM": {"NUMR", "Apro", "Anum"},
}
_UNINFLECTED = {"ADP", "ADV", "CCONJ", "SCONJ", "CONJ", "PART", "INTJ"}


def lemma(word: str, label: str) -> str | None:
    """None if the label is no part of speech, or none that the word can have."""
    small = word.lower()
    if label in _UNINFLECTED:
        return None if label == "PART" and "NOUN" in likeliest(small) else small
    if label not in _COVERED:
        return None
    if label == "ADJ" and (ordinal := re.fullmatch(r"(\d+)-[а-я]{1,3}", small)):
        return f"{ordinal[1]}-й"
    fitting = [parse for parse in parses(small) if parse.tag.grammemes & _COVERED[label]]
    if not fitting:
        return None
    # A guess at an unknown word is worth less than the chance that the word is a lemma already.
    if not is_known(small) and any(parse.normal_form == small for parse in fitting):
        return small
    parse = max(fitting, key=lambda parse: parse.score * familiarity(parse.normalized))
    return word if "Abbr" in parse.tag and word.isupper() else respell(small, parse.normal_form)


def kind_of_proper_noun(word: str) -> Kind:
    small = word.lower()
    if is_known(small) and any("Geox" in reading.marks for reading in readings(small)):
        return Kind.PERSON if "Name" in likeliest(small) or "Surn" in likeliest(small) else Kind.PLACE
    return Kind.PERSON if likeliest(small) & PERSONAL else Kind.ORGANISATION
