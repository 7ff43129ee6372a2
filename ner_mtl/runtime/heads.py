"""A task's head: from tag scores to spans and their probabilities."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ner_mtl.lattice import Chain, Floats, Integers, Posterior
from ner_mtl.runtime.batches import batches
from ner_mtl.tags import TagSet

_SCORES_AT_ONCE = 1 << 15


class Spans(NamedTuple):
    """In tokens, ordered by first token, end and label."""

    firsts: Integers
    ends: Integers
    labels: Integers
    scores: Floats


def _rounded(probabilities: Floats) -> Floats:
    """The last bits depend on the batch."""
    return np.rint(probabilities * 1e6) / 1e6


@dataclass(frozen=True)
class Head:
    """A span's probability is that of its first tag, of each stay inside it, and of not staying after its last."""

    tags: TagSet
    weights: Floats  # [encoder size, K]
    bias: Floats
    chain: Chain

    @classmethod
    def of(cls, tags: TagSet, saved: dict[str, NDArray]) -> "Head":
        """From the tensors of a `CrfHead`."""
        transitions = (saved[f"crf.{name}"] for name in ("start_transitions", "transitions", "end_transitions"))
        return cls(tags, saved["emissions.weight"].T, saved["emissions.bias"], Chain(tags, *transitions))

    def spans(self, scores: Floats, lengths: NDArray[np.int32], threshold: float | None) -> Spans:
        """The best tagging, or all spans from a threshold up, of [tokens, K] scores of passages joined end to end."""
        scores = scores + self.bias
        posteriors = (
            (places, Posterior(self.chain, scores.take(places, 0, mode="clip"), batch_lengths))
            for places, batch_lengths in batches(lengths, _SCORES_AT_ONCE // len(self.tags))
        )
        if threshold is None:
            return self._best(posteriors, len(scores))
        found = [spans for places, posterior in posteriors for spans in self._likely(places, posterior, threshold)]
        columns = [np.concatenate(column) for column in zip(*found, strict=True)]
        order = np.lexsort(columns[2::-1])
        return Spans(*(column[order] for column in columns))

    def _best(self, posteriors: Iterable[tuple[Integers, Posterior]], size: int) -> Spans:
        tags, chances, stays = np.empty(size + 1, np.intp), np.empty(size + 1), np.empty(size + 1)
        for places, posterior in posteriors:
            tags[places] = best = posterior.best_tags()
            chosen = np.arange(len(places))[:, None], best, np.arange(places.shape[1])
            chances[places], stays[places] = posterior.marginals[chosen], posterior.stays()[chosen]
        firsts, ends, labels = self.tags.decode(tags[:-1])
        if not len(firsts):
            return Spans(firsts, ends, labels, chances[:0])
        lasts = ends - 1
        stays[lasts] = 1 - stays[lasts]
        products = np.multiply.reduceat(stays, np.array([firsts, ends]).T.ravel())[::2]
        return Spans(firsts, ends, labels, _rounded(chances[firsts] * products))

    def _likely(self, places: Integers, posterior: Posterior, threshold: float) -> Iterator[Spans]:
        """Spans grow a token at a time, for as long as they could still reach the threshold."""
        floor, stays = threshold - 1e-6, posterior.stays()
        openers = self.tags.encode(
            ((n, n + 1, label) for n, label in enumerate(self.tags.labels)), len(self.tags.labels)
        )
        steps, labels, rows = (posterior.marginals[:, openers] >= floor).nonzero()
        tags = openers[labels]
        firsts, chances = places[steps, rows], posterior.marginals[steps, tags, rows]
        for length in count(1):
            staying = chances * stays[steps, tags, rows]
            scores = _rounded(chances - staying)
            kept = scores >= threshold
            yield Spans(firsts[kept], firsts[kept] + length, labels[kept], scores[kept])
            alive = staying >= floor
            if not alive.any():
                return
            steps, tags, chances = steps[alive] + 1, self.chain.continuations[0][tags[alive]], staying[alive]
            firsts, labels, rows = firsts[alive], labels[alive], rows[alive]
