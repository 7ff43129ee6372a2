"""How much a word is like the words of the entries, and unlike those of the text at large.

A logistic regression tells the two apart by vector and spelling. Its log-odds estimate the logarithm of how much more
often such a word stands in an entry than in running text, which needs no labelled text.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression

from ner_mtl._internal.progress import progress
from ner_mtl.morphology.lexicon import NOMINAL, Lexicon, is_abbreviation
from ner_mtl.text.spelling import fold
from ner_mtl.vectors.table import WordVectors

# Running words drawn from each side, which bounds time and memory.
_SAMPLE = 10_000
_AT_ONCE = 5_000
_letter_groups = HashingVectorizer(analyzer="char_wb", ngram_range=(3, 5), n_features=2**16, alternate_sign=False)


class Term(NamedTuple):
    """A noun or adjective, in any of its forms."""

    lemma: str
    is_noun: bool
    is_abbreviation: bool


def term_of(token: str, lexicon: Lexicon) -> Term | None:
    word = lexicon[token]
    if is_abbreviation(fold(token)):
        return Term(word.spelling, True, True)
    if word.kind not in NOMINAL or len(token) < 2:
        return None
    return Term((word.nominal_lemmas or word.lemmas)[0], word.kind == "term", False)


def _features(terms: Sequence[Term], vectors: WordVectors) -> Any:
    lemmas = [term.lemma.rstrip("+") for term in terms]
    rows = vectors.rows(lemmas)
    table = vectors.vectors(rows)
    table /= np.linalg.norm(table, axis=1, keepdims=True) + 1e-9
    shapes = [(term.is_noun, term.is_abbreviation, term.lemma.isascii()) for term in terms]
    dense = sparse.csr_matrix(np.column_stack([table, shapes, rows == 0]))
    return sparse.hstack([dense, 1.5 * _letter_groups.transform(lemmas)], "csr")


def _sampled(counts: Mapping[Any, int]) -> dict[Any, int]:
    """Few different keys are kept as they are."""
    if len(counts) <= _SAMPLE:
        return dict(counts)
    weights = np.array(list(counts.values()), float)
    drawn = np.random.default_rng(0).multinomial(2 * _SAMPLE, weights / weights.sum())
    return {key: count for key, count in zip(counts, drawn.tolist(), strict=True) if count}


def _in_parts(predict: Any, terms: Sequence[Term], vectors: WordVectors) -> dict[Term, Any]:
    firsts = progress(range(0, len(terms), _AT_ONCE), "grading words")
    parts = (predict(_features(terms[first : first + _AT_ONCE], vectors)) for first in firsts)
    return dict(zip(terms, np.concatenate(list(parts)).tolist(), strict=True))


def likeness(in_entries: Mapping[Term, int], in_text: Mapping[Term, int], vectors: WordVectors) -> dict[Term, float]:
    """The log-odds of each of the text's terms."""
    sides = _sampled(in_text), _sampled(in_entries)
    total = min(sum(in_entries.values()), _SAMPLE)
    weights: list[NDArray] = [np.array(list(side.values())) * total / sum(side.values()) for side in sides]
    features = _features([*sides[0], *sides[1]], vectors)
    model = LogisticRegression(C=0.4, max_iter=300)
    model.fit(features, np.repeat([0, 1], list(map(len, sides))), np.concatenate(weights))
    return _in_parts(model.decision_function, list(in_text), vectors)


def likely_labels(heads: Iterable[tuple[Term, str]], terms: Sequence[Term], vectors: WordVectors) -> dict[Term, str]:
    """For each term, the label of a phrase that it heads, from the entries' head words and labels."""
    counts = _sampled(Counter(heads))
    labels = [label for _, label in counts]
    if len(set(labels)) == 1 or not terms:
        return dict.fromkeys(terms, labels[0])
    model = LogisticRegression(C=3, max_iter=300)
    model.fit(_features([term for term, _ in counts], vectors), labels, list(counts.values()))
    return _in_parts(model.predict, terms, vectors)
