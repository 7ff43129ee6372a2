"""One form for one name: the mentions of a document settle each other's doubts."""

from collections import Counter, defaultdict
from functools import lru_cache

from ner_mtl._internal.cancellation import cancellable
from ner_mtl.morphology.dictionary import CACHED_WORDS, likeliest
from ner_mtl.normal.labels import Kind
from ner_mtl.normal.mentions import Mention
from ner_mtl.normal.persons import is_given_name
from ner_mtl.normal.words import key, split_words

# How much likelier a form is once the document is known to have it. Many people share a given name, and a common
# noun may well come in both numbers.
_NAME, _GIVEN_NAME, _COMMON_NOUN = 40, 2, 4
# What is left of that when the other mention is itself in doubt.
_HEARSAY = 0.25


def _pieces(text: str, kind: Kind | None) -> list[str]:
    """The text cut so that odd places hold what recurs in other mentions: a person's words, or else the whole name."""
    pieces = split_words(text)
    return pieces if kind is Kind.PERSON or len(pieces) < 4 else [pieces[0], "".join(pieces[1:-1]), pieces[-1]]


@lru_cache(CACHED_WORDS // 4)
def _names(written: str, form: str, kind: Kind | None) -> list[tuple[str, str, float]]:
    """For each name in the form: its nominative, how it was written, and how much other mentions count."""
    names, sources = _pieces(key(form), kind)[1::2], _pieces(key(written), kind)[1::2]
    strength = _COMMON_NOUN if kind is Kind.OTHER and written.islower() else _NAME
    return [
        (name, source, _GIVEN_NAME if len(names) > 1 and is_given_name(name) else strength)
        for name, source in zip(names, sources, strict=False)
        if kind
    ]


def choose_forms(mentions: list[Mention]) -> list[str]:
    """The surest mention goes first, and the form that it takes is all but binding on the rest."""
    # For each nominative, its probability by each way of writing it.
    support: dict[str, dict[str, float]] = defaultdict(dict)
    for written, kind, forms in cancellable(mentions):
        shares: dict[tuple[str, str], float] = defaultdict(float)
        for form, probability in forms.items():
            for name, source, _ in set(_names(written, form, kind)):
                shares[name, source] += probability
        for (name, source), share in shares.items():
            support[name][source] = max(share, support[name].get(source, 0))
    settled: set[str] = set()

    def best(mention: Mention) -> tuple[float, str]:
        if len(mention.forms) == 1:
            return 1, next(iter(mention.forms))
        weights = dict(mention.forms)
        for form in weights:
            for name, source, strength in _names(mention.written, form, mention.kind):
                others = (share for other, share in support[name].items() if other != source)
                weights[form] *= 1 + strength * (1 if name in settled else _HEARSAY * max(others, default=0))
        form = max(weights, key=weights.__getitem__)
        return weights[form] / sum(weights.values()), form

    chosen = [""] * len(mentions)
    for number in cancellable(sorted(range(len(mentions)), key=lambda number: -best(mentions[number])[0])):
        mention = mentions[number]
        chosen[number] = best(mention)[1]
        settled.update(name for name, _, _ in _names(mention.written, chosen[number], mention.kind))
    return chosen


def _group(name: str, mention: Mention) -> tuple[bool, str]:
    """Common nouns and the small words within a name (ван, царь) are spelt apart from proper names."""
    is_small_on_purpose = mention.kind is Kind.PERSON and name.islower() and not mention.written.islower()
    return mention.kind is Kind.OTHER or is_small_on_purpose, key(name)


def unify_spelling(mentions: list[Mention], forms: list[str]) -> list[str]:
    """Of МОСКВА and Москва, or Ковалев and Ковалёв, every mention gets the one that says most."""
    cut = [
        _pieces(form, mention.kind) if mention.kind else [form] for mention, form in zip(mentions, forms, strict=True)
    ]
    spellings: dict[tuple[bool, str], Counter[str]] = defaultdict(Counter)
    for mention, pieces in zip(mentions, cut, strict=True):
        for name in pieces[1::2]:
            spellings[_group(name, mention)][name] += 1

    def best(is_common: bool, counts: Counter[str]) -> str:
        def merit(name: str) -> tuple[bool, ...]:
            if "Abbr" in likeliest(name.lower()):
                return name.isupper(), not name.islower()
            if is_common:
                return not name.isupper(), name.islower()
            return not name.islower(), not name.isupper()

        if len(counts) == 1:
            return next(iter(counts))
        return max(counts, key=lambda name: (merit(name), "ё" in name.lower(), counts[name]))

    winners = {group: best(group[0], counts) for group, counts in spellings.items()}
    for mention, pieces in zip(mentions, cut, strict=True):
        pieces[1::2] = [winners[_group(name, mention)] for name in pieces[1::2]]
    return ["".join(pieces) for pieces in cut]
