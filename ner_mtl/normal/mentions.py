"""One span's possible normal forms, weighed by its own words and those around it."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from ner_mtl.morphology.dictionary import CACHED_WORDS, PERSONAL, Slot, likeliest
from ner_mtl.normal.context import expectation, fit_to_next_noun
from ner_mtl.normal.labels import Kind, kind_of
from ner_mtl.normal.lemmas import kind_of_proper_noun, lemma
from ner_mtl.normal.persons import is_given_name, person_analyses
from ner_mtl.normal.phrase_words import Phrase
from ner_mtl.normal.phrases import phrase_analyses
from ner_mtl.normal.surroundings import has_small_letters, surroundings
from ner_mtl.normal.words import OPENING_QUOTES, respell, split_words, tidy

# A longer span is no name but a phrase, and its further words are a tail, which stays as it is.
_MOST_WORDS = 10
# A span with a longer word or gap is no Russian at all, and would only fill the caches.
_LONGEST_PIECE = 100
# The best weight of a form's analyses, by their slot and whether they lack a noun.
_Weights = dict[tuple[Slot, bool], float]


class Mention(NamedTuple):
    written: str
    # None for a lemma, which other spans have no say in.
    kind: Kind | None
    # The probability of each normal form.
    forms: dict[str, float]


def _looks_like_person(words: list[str]) -> bool:
    small = [word.lower() for word in words]
    if len(words) < 2 or len({word[0].isupper() for word in words}) > 1:
        return False
    has_initial = any(len(word) == 1 and word.isupper() for word in words)
    names = [bool(likeliest(word) & PERSONAL) for word in small]
    if words[0].istitle() and names[0] and is_given_name(small[0]):
        return True
    starts_with_name = names[0] or len(small[0]) == 1
    return starts_with_name and (sum(names) > 1 or (has_initial and any(names) and len(words) < 4))


@lru_cache(CACHED_WORDS // 4)
def _forms(pieces: tuple[str, ...], kind: Kind, capitals_matter: bool) -> dict[str, _Weights]:
    """`pieces` has each word and then the gap after it."""
    words, gaps = list(pieces[::2]), list(pieces[1::2])
    if kind is Kind.PERSON:
        found = person_analyses(words, gaps)
    else:
        found = phrase_analyses(Phrase(words, gaps, kind, capitals_matter))
    least = max(analysis.weight for analysis in found) * 1e-4
    by_words = defaultdict(list)
    by_form: dict[str, _Weights] = {}
    for analysis in found:
        if analysis.weight >= least:
            by_words[analysis.words].append(analysis)
    for forms, analyses in by_words.items():
        form = "".join([respell(*pair) + gap for *pair, gap in zip(words, forms, gaps, strict=True)])
        weights = by_form.setdefault(form, {})
        for _, slot, weight, lacks_noun in analyses:
            weights[slot, lacks_noun] = max(weight, weights.get((slot, lacks_noun), 0))
    return by_form


def read_mention(text: str, start: int, end: int, label: str) -> Mention:
    written = " ".join(tidy(text[start:end]).split())
    opening, *pieces = split_words(written)
    words, kind = pieces[: 2 * _MOST_WORDS : 2], kind_of(label)
    if not words or max(map(len, pieces[: 2 * _MOST_WORDS])) > _LONGEST_PIECE:
        return Mention(written, None, {written: 1})
    if len(words) == 1 and (form := lemma(words[0], label)):
        return Mention(written, None, {opening + form + pieces[1]: 1})
    if len(pieces) > 2 * _MOST_WORDS:
        kind = Kind.OTHER
    elif label == "PROPN" and len(words) == 1:
        kind = kind_of_proper_noun(words[0])
    elif kind is Kind.OTHER and _looks_like_person(words):
        kind = Kind.PERSON

    forms = _forms(tuple(pieces[: 2 * _MOST_WORDS]), kind, has_small_letters(text, start, end))
    tail, weights = "".join(pieces[2 * _MOST_WORDS :]), {}
    if len(forms) == 1:
        return Mention(written, kind, {opening + form + tail: 1 for form in forms})

    around = surroundings(text, start, end)
    is_quoted = any(quote in opening for quote in OPENING_QUOTES)
    expected = expectation(around, kind is Kind.PERSON, sum(not word.isascii() for word in words) == 1, is_quoted)
    for form, by_slot in forms.items():
        by_case: dict[str, float] = {}
        for (slot, lacks_noun), weight in by_slot.items():
            weight *= expected[slot] * (fit_to_next_noun(around, slot) if lacks_noun else 1)
            by_case[slot[0]] = max(weight, by_case.get(slot[0], 0))
        weights[opening + form + tail] = sum(by_case.values())
    total = sum(weights.values())
    return Mention(written, kind, {form: weight / total for form, weight in weights.items()})
