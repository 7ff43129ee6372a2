"""Linear-chain CRF inference on padded batches. The loss, validation and tagging all use it.

Shapes: T steps, B sentences, K tags.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ner_mtl.tags import TagSet

Floats = NDArray[np.floating]
Integers = NDArray[np.integer]


class Chain:
    """A head's transition scores, with illegal moves at minus infinity."""

    def __init__(self, tags: TagSet, start: Floats, moves: Floats, end: Floats) -> None:
        self.start = np.where(tags.legal_starts, start, -np.inf)  # [K]
        self.moves = np.where(tags.legal_moves, moves, -np.inf)  # [K from, K to]
        self.end = end  # [K]

    @cached_property
    def weights(self) -> tuple[Floats, Floats, Floats]:
        return np.exp(self.start, dtype=float), np.exp(self.moves, dtype=float), np.exp(self.end, dtype=float)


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
        best[step] += (best[step - 1][:, None] + moves).max(0)
    last = (best[lengths - 1, :, np.arange(size)] + chain.end).argmax(1)
    tags = np.empty((steps, size), np.intp)
    tags[-1] = last
    for step in range(steps - 2, -1, -1):
        before = (best[step] + chain.moves[:, tags[step + 1]]).argmax(0)
        tags[step] = np.where(step < lengths - 1, before, last)
    return tags


def expectations(chain: Chain, emissions: Floats, lengths: Integers) -> Expectations:
    """Forward-backward over [T, B, K] scores, in probabilities rescaled at each step."""
    steps, size, count = emissions.shape
    start, moves, end = chain.weights
    rows = np.arange(size)
    is_token = np.arange(steps)[:, None] < lengths
    peaks = emissions.max(2, keepdims=True)
    # The floor keeps a legal path alive when an illegal tag has all the weight.
    weights = np.exp(np.maximum(emissions - peaks, -300), dtype=float)

    forward, scales = np.empty_like(weights), np.empty((steps, size, 1))
    ones, arriving = np.ones((count, 1)), start
    for step in range(steps):
        mass = arriving * weights[step]
        np.divide(mass, np.matmul(mass, ones, out=scales[step]), out=forward[step])
        arriving = forward[step] @ moves
    closing = forward[lengths - 1, rows] @ end

    weights /= scales
    backward = np.zeros_like(weights)
    backward[lengths - 1, rows] = end / closing[:, None]
    for step in range(steps - 1, 0, -1):
        weights[step] *= backward[step]
        backward[step - 1] += weights[step] @ moves.T

    log_partition = ((np.log(scales) + peaks)[..., 0] * is_token).sum(0) + np.log(closing)
    move_counts = moves * (forward[:-1].reshape(-1, count).T @ weights[1:].reshape(-1, count))
    return Expectations(log_partition, forward * backward, move_counts)
