"""How much a phrase is like the entries, and unlike the text at large.

Logistic regressions tell the two apart. Their log-odds estimate the logarithm of how much more often such a word or
pattern stands in an entry than in running text, which needs no labelled text.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from ner_mtl.recipes.silver.phrases import FOLDS, LONGEST, Phrases, WordClass

# So many words and phrases of the text stand for all of it.
_SAMPLE = 8_000
_AT_ONCE = 5_000


def _log_odds_weights(text: Any, text_weights: NDArray, entries: Any, entry_weights: NDArray) -> NDArray:
    """The weights, and last the bias, with both sides equally likely."""
    if not entry_weights.size:
        return np.zeros(text.shape[1] + 1)
    total = max(entry_weights.sum(), 100)
    weights = np.concatenate([side * total / side.sum() for side in (text_weights, entry_weights)])
    sides = np.repeat([0, 1], [len(text_weights), len(entry_weights)])
    model = LogisticRegression(tol=1e-3, max_iter=300).fit(sparse.vstack([text, entries]), sides, weights)
    return np.append(model.coef_[0], model.intercept_)


def _one_hot(patterns: NDArray) -> Any:
    rows = np.arange(0, patterns.size + 1, patterns.shape[1])
    return sparse.csr_matrix((np.ones(patterns.size), patterns.ravel(), rows), (len(patterns), len(WordClass) ** 2))


class Termhood:
    """A model for each fold, fitted without that fold's entries, so that an entry scores as if it were not listed."""

    def __init__(self, entries: Phrases, candidates: Phrases, lemma_counts: NDArray) -> None:
        rng = np.random.default_rng(0)
        shares = np.sqrt(lemma_counts) * (candidates.words.lemma_classes <= WordClass.JOINER)
        drawn = rng.multinomial(_SAMPLE, shares / shares.sum())
        text = candidates.words.features(np.flatnonzero(drawn)), drawn[drawn > 0]
        patterns = _one_hot(candidates[rng.integers(len(candidates.lengths), size=_SAMPLE)].patterns())

        def word_weights(lemmas: NDArray) -> NDArray:
            lemmas, counts = np.unique(lemmas, return_counts=True)
            return _log_odds_weights(*text, lemmas.size and entries.words.features(lemmas), counts)

        shown = [entries[entries.folds != fold] for fold in range(FOLDS)]
        heads = [word_weights(some.head_lemmas) for some in shown]
        words = [word_weights(entries.words.lemma_of[some.tokens[some.mask]]) for some in shown]
        self._word_weights = np.column_stack([*heads, *words])
        self._head_counts = [Counter(entries.words.lemmas[lemma] for lemma in some.head_lemmas) for some in shown]
        self._pattern_weights = np.array(
            [
                _log_odds_weights(patterns, np.ones(_SAMPLE), _one_hot(some.patterns()), np.ones(len(some.lengths)))
                for some in shown
            ],
            np.float32,
        )

    def scores(self, phrases: Phrases) -> tuple[NDArray, NDArray, NDArray, NDArray]:
        """Log-odds of the head, of each word [phrases, LONGEST] and of the pattern; and entries with that head."""
        words, folds, weights = phrases.words, phrases.folds, self._word_weights
        parts = np.array_split(np.arange(len(words.lemmas)), len(words.lemmas) // _AT_ONCE + 1)
        odds = np.concatenate([words.features(part) @ weights[:-1] + weights[-1] for part in parts]).astype(np.float32)
        counts = np.array([[counts[lemma] for lemma in words.lemmas] for counts in self._head_counts])
        return (
            odds[phrases.head_lemmas, folds],
            odds[words.lemma_of[phrases.tokens], FOLDS + folds[:, None]],
            self._pattern_weights[folds[:, None], phrases.patterns()].sum(1) + self._pattern_weights[folds, -1],
            counts[folds, phrases.head_lemmas],
        )


class LabelChooser:
    """The label of the entries that a phrase is most like, above all in its head word."""

    def __init__(self, entries: Phrases, labels: Sequence[str]) -> None:
        self._only = labels[0]
        self._model = None
        if len(set(labels)) > 1:
            self._model = LogisticRegression(alpha=1 / 3, max_iter=300).fit(self._features(entries), labels)

    def _features(self, phrases: Phrases) -> Any:
        lemmas, columns = np.unique(phrases.words.lemma_of[phrases.tokens[phrases.mask]], return_inverse=True)
        weights = (np.arange(LONGEST) == phrases.heads[:, None]) + 0.5 / phrases.lengths[:, None]
        shares = sparse.csr_matrix((weights[phrases.mask], (np.nonzero(phrases.mask)[0], columns)))
        return shares @ phrases.words.features(lemmas)

    def __call__(self, phrases: Phrases) -> list[str]:
        if not (self._model and len(phrases.lengths)):
            return [self._only] * len(phrases.lengths)
        return self._model.predict(self._features(phrases)).tolist()
