"""Guessing the names that the vocabulary lacks, as far as its own entries show that guessing works."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ner_mtl.recipes.silver.candidates import Candidates
from ner_mtl.recipes.silver.estimate import Estimate
from ner_mtl.recipes.silver.phrases import FOLDS, Phrases
from ner_mtl.recipes.silver.positive_unlabelled import PositiveUnlabelled
from ner_mtl.recipes.silver.termhood import LabelChooser, Termhood

# With no more entries than this in the text, nothing can be judged. Up to a few times as many, only sure guesses count.
FEWEST_SEEN = 13
# The estimates run low, so a small chance is worth a guess. It must be higher where the vocabulary is nearly whole.
_LEAST_CHANCE, _CHANCE_IF_WHOLE = 0.05, 0.35
# A phrase with this share of that chance is unknown.
_DOUBT = 0.4
# Each further token multiplies a phrase's claim to its words by this: the parts of a name look like names too.
_LENGTH_BONUS = 2.5
# An entry is an everyday word if it is this unlike the others, this common in news, and matches this often.
_UNLIKE, _COMMON_RANK, _MANY_MATCHES, _SHARE_OF_MATCHES = 0.05, 20_000, 20, 0.02
# Unless this share of the hidden entries is found, being unlike the others means little.
_LEAST_FOUND = 0.25
# With less than this share found, guesses are only unknown.
_FOUND_TO_GUESS = 0.1
_MOST_ENTRIES, _LIKELY_TYPES, _OTHER_TYPES = 10_000, 5_000, 5_000


class Guess(NamedTuple):
    document: int
    start: int
    end: int
    label: str
    is_sure: bool  # or else its stretch is only unknown


class Guesser:
    """Fitted to one sample of the text, and then applied to blocks of about its size."""

    def __init__(self, entries: Phrases, labels: Sequence[str], sample: Candidates) -> None:
        rng = np.random.default_rng(0)
        self._listed, distinct = np.unique(entries.keys, return_index=True)
        some = rng.permutation(distinct)[:_MOST_ENTRIES]
        self._termhood = Termhood(entries[some], sample.phrases, sample.lemma_counts)
        self._label = LabelChooser(entries[some], [labels[number] for number in some.tolist()])
        features = sample.features(self._termhood, self._listed)
        self._centre, self._spread = features.mean(0), features.std(0) + 1e-3
        self._sample = sample, (features := self._scaled(features))

        is_matched, passages, is_new = sample.is_matched, sample.passage_counts, self._is_new(sample)

        def fitted(chances: NDArray) -> PositiveUnlabelled:
            """On the matched types, and each new one with its chance."""
            chances = np.where(is_matched, chances > 0, chances.clip(0, 1) * is_new)
            kept = rng.random(len(chances)) < chances
            return PositiveUnlabelled.fit(features[kept], passages[kept], is_matched[kept], 1 / chances[kept])

        # A first model shows which of the many types are worth the second one's time.
        chances = np.full(len(passages), _OTHER_TYPES / len(passages))
        prior = fitted(chances).prior(features)
        chances += prior / (np.sort(prior)[-_LIKELY_TYPES:][0] + 1e-12) / 3
        self._model = fitted(chances)
        seen, whole = int(is_matched.sum()), 1 - np.exp(-self._model.rate)
        self._threshold = _LEAST_CHANCE + (_CHANCE_IF_WHOLE - _LEAST_CHANCE) * whole + (FEWEST_SEEN / seen) ** 2

        folds, found = sample.distinct.folds, 0
        for fold in range(FOLDS):
            hidden = features[is_matched & (folds == fold)]
            found += int((fitted(chances * (folds != fold)).posterior(hidden, 1) > self._threshold).sum())
        self._is_proven = found >= _FOUND_TO_GUESS * seen
        matched = sample.is_match.sum()
        missed = (self._model.posterior(features, passages) * sample.counts)[is_new].sum()
        everyday = self._everyday_lemmas(sample, features) if found >= _LEAST_FOUND * seen else []
        self.estimate = Estimate(seen, found / seen, float(matched / (matched + missed)), everyday=everyday)

    def _scaled(self, features: NDArray) -> NDArray:
        features -= self._centre
        features /= self._spread
        return features.clip(-6, 6, out=features)

    def _is_new(self, block: Candidates) -> NDArray:
        return ~block.is_matched & ~np.isin(block.keys, self._listed)

    def _everyday_lemmas(self, sample: Candidates, features: NDArray) -> list[str]:
        words, phrases = sample.words, sample.distinct
        matches = np.bincount(sample.types, sample.is_match)
        is_everyday = (
            (matches >= max(_MANY_MATCHES, _SHARE_OF_MATCHES * matches.sum()))
            & (self._model.prior(features) < _UNLIKE)
            & (phrases.lengths == 1)
            & (words.ranks[phrases.head_lemmas] <= _COMMON_RANK)
            & (sample.mean(words.is_capitalised[sample.phrases.head_tokens]) < 0.75)
        )
        return sorted(words.lemmas[lemma] for lemma in phrases.head_lemmas[is_everyday])

    def guesses(self, block: Candidates, most_words: float) -> Iterator[Guess]:
        """Sure ones never overlap, and have at most so many words. None cuts a match, but it may hold some."""
        sample, features = self._sample
        if block is not sample:
            features = self._scaled(block.features(self._termhood, self._listed))
        chances = (self._model.posterior(features, block.passage_counts) * self._is_new(block))[block.types]
        chosen = np.flatnonzero(chances > _DOUBT * self._threshold)
        chosen = chosen[np.argsort(-chances[chosen] * _LENGTH_BONUS ** block.phrases.lengths[chosen], kind="stable")]
        sure, unsure = _apart(block, chosen[chances[chosen] > self._threshold]), _apart(block, chosen)
        sure = sure[np.argsort(-chances[sure], kind="stable")]
        sure = sure[block.phrases.lengths[sure].cumsum() <= (most_words if self._is_proven else 0)]
        chosen = np.union1d(sure, unsure)
        types, places = np.unique(block.types[chosen], return_inverse=True)
        labels, first, last = self._label(block.distinct[types]), block.firsts[chosen], block.ends[chosen] - 1
        where = (column.tolist() for column in (block.documents[first], block.starts[first], block.stops[last]))
        return map(Guess, *where, map(labels.__getitem__, places), np.isin(chosen, sure).tolist())


def _apart(block: Candidates, ranked: NDArray) -> NDArray:
    """The candidates that overlap no earlier one."""
    taken, kept = bytearray(len(block.tokens)), []
    for number, first, end in zip(ranked, block.firsts[ranked].tolist(), block.ends[ranked].tolist(), strict=True):
        if taken.find(1, first, end) < 0:
            taken[first:end] = b"\x01" * (end - first)
            kept.append(number)
    return np.array(kept, int)
