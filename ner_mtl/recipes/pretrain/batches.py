"""Which passages each step trains on. The plan depends only on the seed, and its memory not on the corpus."""

from collections.abc import Iterator, Sequence
from math import ceil

import numpy as np
from numpy.typing import NDArray

from ner_mtl.recipes.pretrain.passages import Passages

# Passages of about one length, which are padded together.
Group = list[NDArray[np.int32]]
# A group from each bucket.
Batch = list[Group]

# Lengths are blurred by this share before sorting: little padding, yet new groups in each epoch.
_BLUR = 0.04


def deal(passages: Group, buckets: Sequence[int], count: int, rng: np.random.Generator) -> list[Batch]:
    """`count` batches of about equal size, among which each bucket's subwords are shared evenly."""
    lengths = np.array(list(map(len, passages)))
    order = np.argsort(lengths * rng.uniform(1, 1 + _BLUR, len(lengths)))
    batches: list[Batch] = [[] for _ in range(count)]
    loads = np.zeros(count)
    # The longest come first, so that shorter ones even out the loads.
    for bucket in reversed(range(len(buckets))):
        members = order[np.searchsorted(buckets, lengths[order]) == bucket]
        ends = np.cumsum(lengths[members])
        cuts = np.searchsorted(ends - lengths[members] / 2, np.arange(1, count) * lengths[members].sum() / count)
        groups = np.split(members, cuts)
        sizes = np.array([lengths[group].sum() for group in groups])
        for number, place in zip(np.argsort(-sizes), np.lexsort((rng.random(count), loads)), strict=True):
            if sizes[number]:
                batches[place].append([passages[member] for member in groups[number]])
                loads[place] += sizes[number]
    return [batches[place] for place in rng.permutation(count)]


class Plan:
    """An epoch reads every passage once, in rounds. A round is every n-th passage, so it samples the whole corpus."""

    def __init__(
        self,
        corpora: Sequence[Passages],
        buckets: Sequence[int],
        batch_tokens: int,
        width: int,
        seed: int,
        round_size: int = 50_000,
    ):
        """`width` is the number of batches in a step, over all devices."""
        self.corpora, self.buckets, self.width, self.seed = corpora, buckets, width, seed
        passages, tokens = sum(map(len, corpora)), sum(len(corpus.ids) for corpus in corpora)
        self._rounds = ceil(passages / round_size)
        self._round_steps = ceil(min(tokens / batch_tokens, passages) / width / self._rounds)
        self.epoch_steps = self._rounds * self._round_steps
        self.batch_tokens = tokens / self.epoch_steps / width

    def _round(self, number: int) -> list[Batch]:
        epoch, place = divmod(number, self._rounds)
        first = np.random.default_rng([self.seed, 0, epoch]).permutation(self._rounds)[place]
        passages = [passage for corpus in self.corpora for passage in corpus.every(self._rounds, int(first))]
        rng = np.random.default_rng([self.seed, 1, number])
        batches = deal(passages, self.buckets, self._round_steps * self.width, rng)
        # A device with nothing to do would leave the others waiting.
        return [batch or [[passages[rng.integers(len(passages))]]] for batch in batches]

    def steps(self, first: int, end: int) -> Iterator[list[Batch]]:
        batches: list[Batch] = []
        for step in range(first, end):
            number, place = divmod(step, self._round_steps)
            if not place or not batches:
                batches = self._round(number)
            yield batches[place * self.width : (place + 1) * self.width]
