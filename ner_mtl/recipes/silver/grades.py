"""Each word of the text graded by how likely it is to be part of a domain entity, as one letter."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf

from ner_mtl._internal.progress import progress
from ner_mtl.morphology.lexicon import Lexicon
from ner_mtl.recipes.silver.termhood import Term, likely_labels, likeness, term_of
from ner_mtl.vectors.table import load_vectors

# A noun and an adjective that are likely, in capitals if very likely; then any word that is possible.
NOUNS, ADJECTIVES, POSSIBLE = "nN", "aA", "?"
WORD, HYPHEN, SIGN = "w", "-", "."

# Log-odds from which a word is likely, and how far from that it is very likely or still possible.
_LIKELY, _VERY, _STILL = -0.3, 0.3, -0.5
# With fewer entries there is too little to learn from, and only their own words and rare ones are possible.
_FEWEST_ENTRIES = 100
# A word is frequent if it occurs this many times, and once in this many tokens.
_MANY_TIMES, _FEW_TOKENS = 20, 10_000
# Ranks among the words of news, up to which one is common and after which it is rare.
_COMMON_RANK, _RARE_RANK = 20_000, 100_000


@dataclass
class Grades:
    # All are by token.
    letters: dict[str, str]
    labels: dict[str, str] = field(default_factory=dict)  # of a phrase that it heads
    not_genitive: set[str] = field(default_factory=set)
    frequent: set[str] = field(default_factory=set)
    everyday: set[str] = field(default_factory=set)  # frequent, common and not likely: doubtful even as an entry


def _plain_letter(token: str) -> str:
    return HYPHEN if token == "-" else WORD if token[0].isalnum() else SIGN


def _threshold(scores: Mapping[Term, float], counts: Mapping[Term, int], most: float) -> float:
    """`_LIKELY`, or higher if more than `most` running words would reach that. This is what stops over-guessing."""
    for term in sorted(scores, key=scores.__getitem__, reverse=True):
        most -= counts[term]
        if scores[term] <= _LIKELY or most < 0:
            return max(scores[term], _LIKELY)
    return _LIKELY


def grade_words(
    entries: Sequence[tuple[Sequence[str], str]], words: Mapping[str, int], most_likely: float, lexicon: Lexicon
) -> Grades:
    """From the entries' tokens and labels, and the text's tokens with their counts."""
    terms = {token: term for token in progress(words, "looking up words") if (term := term_of(token, lexicon))}
    in_text: Counter[Term] = Counter()
    for token, term in terms.items():
        in_text[term] += words[token]
    phrases = [
        (phrase, label)
        for tokens, label in entries
        if (phrase := [term for token in tokens if (term := terms.get(token) or term_of(token, lexicon))])
    ]
    in_entries = Counter(term for phrase, _ in phrases for term in dict.fromkeys(phrase))
    grades = Grades({token: _plain_letter(token) for token in words})
    vectors = load_vectors("navec")
    rows = vectors.rows([term.lemma for term in in_text]).tolist()
    ranks = {term: row or inf for term, row in zip(in_text, rows, strict=True)}

    if len(phrases) < _FEWEST_ENTRIES or not terms:
        for token, term in terms.items():
            if term in in_entries or (term.is_noun and ranks[term] > _RARE_RANK):
                grades.letters[token] = POSSIBLE
        return grades

    scores = likeness(in_entries, in_text, vectors)
    likely = _threshold(scores, in_text, most_likely)
    heads = [(max(phrase, key=lambda term: term.is_noun), label) for phrase, label in phrases]
    labels = likely_labels(heads, [term for term in scores if term.is_noun and scores[term] > likely], vectors)
    often = max(_MANY_TIMES, sum(words.values()) / _FEW_TOKENS)
    for token, term in terms.items():
        score = scores[term]
        # A proper name is for the general model to label.
        if score > likely and not (token.istitle() and lexicon[token].is_name):
            grades.letters[token] = (NOUNS if term.is_noun else ADJECTIVES)[score > likely + _VERY]
        elif score > likely + _STILL:
            grades.letters[token] = POSSIBLE
        if not (term.is_abbreviation or lexicon[token].is_genitive):
            grades.not_genitive.add(token)
        if term in labels:
            grades.labels[token] = labels[term]
        if in_text[term] >= often:
            grades.frequent.add(token)
            if score <= _LIKELY and token.islower() and ranks[term] <= _COMMON_RANK:
                grades.everyday.add(token)
    return grades
