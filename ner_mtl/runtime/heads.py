"""A task's head: from tag scores to spans and their probabilities."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ner_mtl.heads.lattice import Chain, Floats, Integers, Posterior
from ner_mtl.nn.batches import batches
from ner_mtl.tags import TagSet

_SCORES_AT_ONCE = 1 << 16


class Spans(NamedTuple):
    """In tokens, ordered by first token, end and label."""

    firsts: Integers
    ends: Integers
    labels: Integers
    scores: Floats


def in_text_order(parts: list[Spans]) -> Spans:
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    order = np.lexsort(columns[2::-1])
    return Spans(*(column[order] for column in columns))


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
        found: list[Spans] = []
        for places, batch_lengths in batches(lengths, _SCORES_AT_ONCE // len(self.tags)):
            posterior = Posterior(self.chain, scores.take(places, 0, mode="clip"), batch_lengths)
            if threshold is None:
                found.append(self._best(places, batch_lengths, posterior))
            else:
                found += self._likely(places, posterior, threshold)
        if threshold is None and len(lengths) == 1:
            return found[0]
        return in_text_order(found)

    def _best(self, places: Integers, lengths: Integers, posterior: Posterior) -> Spans:
        best = posterior.best_tags()
        is_tagged = best if self.tags.kind == "entities" else np.ones_like(best)
        if len(lengths) > 1 or lengths[0] < len(best):
            is_tagged = is_tagged * (np.arange(len(best))[:, None] < lengths)
        rows, steps = is_tagged.T.nonzero()
        if not len(rows):
            return Spans(rows, rows, rows, np.empty(0))
        # With `O` left out, each span runs up to the next.
        tags = best[steps, rows]
        firsts, ends, labels = self.tags.decode(tags)
        factors, lasts = posterior.stays(steps, tags, rows), ends - 1
        factors[lasts] = 1 - factors[lasts]
        scores = posterior.marginals[steps, tags, rows][firsts] * np.multiply.reduceat(factors, firsts)
        tokens = places[steps, rows]
        return Spans(tokens[firsts], tokens[lasts] + 1, labels, _rounded(scores))

    def _likely(self, places: Integers, posterior: Posterior, threshold: float) -> Iterator[Spans]:
        """Spans grow a token at a time, for as long as they could still reach the threshold."""
        floor = threshold - 1e-6
        openers = self.tags.encode(
            ((n, n + 1, label) for n, label in enumerate(self.tags.labels)), len(self.tags.labels)
        )
        steps, labels, rows = (posterior.marginals[:, openers] >= floor).nonzero()
        tags = openers[labels]
        firsts, chances = places[steps, rows], posterior.marginals[steps, tags, rows]
        for length in count(1):
            staying = chances * posterior.stays(steps, tags, rows)
            scores = _rounded(chances - staying)
            kept = scores >= threshold
            yield Spans(firsts[kept], firsts[kept] + length, labels[kept], scores[kept])
            alive = staying >= floor
            if not alive.any():
                return
            steps, tags, chances = steps[alive] + 1, self.chain.continuations[0][tags[alive]], staying[alive]
            firsts, labels, rows = firsts[alive], labels[alive], rows[alive]
