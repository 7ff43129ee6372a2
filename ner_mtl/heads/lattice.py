"""Linear-chain CRF inference on padded batches. The loss, validation and tagging all use it.

Shapes: T steps, B sentences, K tags. In forward-backward a further tag, PAST, follows each sentence's end.
"""

from functools import cached_property
from math import isfinite
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ner_mtl.tags import TagSet

Floats = NDArray[np.floating]
Integers = NDArray[np.integer]

# Two weights this far from 1, in natural logarithms, still have a product that float64 can hold.
_LOG_RANGE = 300.0


class Chain:
    """A head's transition scores, with illegal moves at minus infinity."""

    def __init__(self, tags: TagSet, start: Floats, moves: Floats, end: Floats) -> None:
        self.tags = tags
        self.start = np.where(tags.legal_starts, start, -np.inf)  # [K]
        self.moves = np.where(tags.legal_moves, moves, -np.inf)  # [K from, K to]
        self.end = end  # [K]

    @classmethod
    def even(cls, tags: TagSet) -> "Chain":
        """All legal moves score alike."""
        zeros = np.zeros((len(tags), len(tags)), np.float32)
        return cls(tags, zeros[0], zeros, zeros[0])

    @cached_property
    def move_weights(self) -> Floats:
        """[K + 1 from, K + 1 to]"""
        from_past = np.append(np.zeros(len(self.end)), 1)
        return np.vstack([np.exp(np.column_stack([self.moves, self.end]), dtype=float), from_past])

    @cached_property
    def sweeps(self) -> tuple[Floats, Floats]:
        """Weights of the forward and the backward sweep: to open [2, K + 1, 1], and one matrix that steps both."""
        count = len(self.start)
        opening, moves = np.zeros((2, count + 1, 1)), self.move_weights
        opening[0, :count, 0], opening[1, count] = np.exp(self.start, dtype=float), 1
        return opening, np.block([[moves.T, np.zeros_like(moves)], [np.zeros_like(moves), moves]])

    @cached_property
    def reach(self) -> float:
        """The most that one step's moves can change the logarithm of a sweep's total weight."""
        scores = np.concatenate([self.start, self.moves.ravel(), self.end])
        return float(np.abs(scores[np.isfinite(scores)]).max(initial=0) + np.log(len(self.start) + 1))

    @cached_property
    def continuations(self) -> tuple[Integers, Floats]:
        """For each tag, the `I` that would carry its span on, and that move's weight: 0 if none does."""
        weights = self.move_weights[:-1, :-1] * ~self.tags.legal_starts
        return weights.argmax(1), weights.max(1)


class Expectations(NamedTuple):
    log_partition: Floats  # [B]
    tags: Floats  # [T, B, K], the probability of each tag; 0 past a sentence's end
    moves: Floats  # [K, K], the expected count of each move in the whole batch


def best_tags(chain: Chain, emissions: Floats, lengths: Integers) -> NDArray[np.intp]:
    """Viterbi: [T, B, K] scores to [T, B] tags. What lies past a sentence's end means nothing."""
    steps, size, _ = emissions.shape
    best = emissions.transpose(0, 2, 1).copy()  # [T, K, B]
    best[0] += chain.start[:, None]
    moves = chain.moves[:, :, None]
    for step in range(1, steps):
        best[step] += np.maximum.reduce(best[step - 1, :, None] + moves, 0)
    last = (best[lengths - 1, :, np.arange(size)] + chain.end).argmax(1)
    tags = np.empty((steps, size), np.intp)
    tags[-1] = last
    all_go_on = lengths.min() - 1
    for step in range(steps - 2, -1, -1):
        before = (best[step] + chain.moves.take(tags[step + 1], 1)).argmax(0)
        tags[step] = before if step < all_go_on else np.where(step < lengths - 1, before, last)
    return tags


class Posterior:
    """Forward-backward over [T, B, K] scores: both sweeps in one loop, in rescaled probabilities."""

    def __init__(self, chain: Chain, emissions: Floats, lengths: Integers) -> None:
        self._chain, self._emissions, self._lengths = chain, emissions, lengths
        steps, size, count = emissions.shape
        weights = emissions.transpose(0, 2, 1).astype(float, order="C")
        self._peaks = np.maximum.reduce(weights, 1, keepdims=True)
        weights -= self._peaks
        depth = -float(np.minimum.reduce(weights, None))
        if depth > _LOG_RANGE:  # the floor keeps a legal path alive when an illegal tag has all the weight
            np.maximum(weights, -_LOG_RANGE, out=weights)
        safe_steps = max(int(_LOG_RANGE // (depth + chain.reach)), 1) if isfinite(depth) else 1

        masses, arriving = np.zeros((steps + 1, 2, count + 1, size)), np.empty((steps + 2, 2, count + 1, size))
        np.exp(weights, out=masses[:-1, 0, :-1])
        if size > 1 or lengths[0] < steps:
            is_past = np.arange(steps)[:, None] >= lengths
            masses[:-1, 0, :-1] *= ~is_past[:, None]
            masses[:-1, 0, -1] = is_past
        masses[-1, 0, -1] = 1
        masses[:, 1] = masses[::-1, 0]

        arriving[0], moves = chain.sweeps
        self._scales = []
        joined_masses, joined_arriving = masses.reshape(steps + 1, -1, size), arriving.reshape(steps + 2, -1, size)
        before = joined_arriving[0]
        for step, mass in enumerate(joined_masses, 1):
            mass *= before
            if step % safe_steps == 0:
                self._scales.append(np.add.reduce(masses[step - 1], 1, keepdims=True))
                masses[step - 1] /= self._scales[-1]
            before = moves.dot(mass, joined_arriving[step])

        self._remainder = masses[-1, 0, -1]
        # Each is [T, K + 1, B]: paths up to a step, paths from the next step on, and those with the move into it.
        self._forward, self._following, self._backward = masses[:-1, 0], masses[-2::-1, 1], arriving[-2:0:-1, 1]
        self.marginals = self._forward * self._backward  # [T, K + 1, B], the probability of each tag
        self._totals = np.add.reduce(self.marginals, 1, keepdims=True)
        self.marginals /= self._totals

    def expectations(self) -> Expectations:
        peaks = self._peaks[:, 0] * (np.arange(len(self._peaks))[:, None] < self._lengths)
        scales = [self._remainder, *(scale[0, 0] for scale in self._scales)]
        pairs = np.tensordot(self._forward / self._totals, self._following, ((0, 2), (0, 2)))
        return Expectations(
            np.log(scales).sum(0) + peaks.sum(0),
            np.ascontiguousarray(self.marginals[:, :-1].transpose(0, 2, 1)),
            (self._chain.move_weights * pairs)[:-1, :-1],
        )

    def stays(self, steps: Integers, tags: Integers, rows: Integers) -> Floats:
        """Given a tag at a place, the probability that the next token carries its span on."""
        inside, weights = self._chain.continuations
        return self._following[steps, inside[tags], rows] * weights[tags] / self._backward[steps, tags, rows]

    def best_tags(self) -> NDArray[np.intp]:
        """As the function `best_tags`, which is needed only for the sentences in doubt."""
        tags = self.marginals[:, :-1].argmax(1)
        # If the tokens' doubts sum to under a half, their likeliest tags form a path that outweighs all others.
        sureness = np.add.reduce(np.maximum.reduce(self.marginals, 1), 0)
        (unsure,) = (sureness < len(tags) - 0.499).nonzero()
        if len(unsure):
            tags[:, unsure] = best_tags(self._chain, self._emissions[:, unsure], self._lengths[unsure])
        return tags


def expectations(chain: Chain, emissions: Floats, lengths: Integers) -> Expectations:
    return Posterior(chain, emissions, lengths).expectations()
