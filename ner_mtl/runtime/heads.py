"""A task's head: from tag scores to spans and their probabilities."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ner_mtl.lattice import Chain, best_tags
from ner_mtl.runtime.batches import batches
from ner_mtl.tags import TagSet


class Head:
    def __init__(self, tags: TagSet, arrays: dict[str, NDArray]) -> None:
        self.tags = tags
        self.weights, self.bias = arrays["emissions.weight"].T, arrays["emissions.bias"]
        transitions = (arrays[f"crf.{name}"] for name in ("start_transitions", "transitions", "end_transitions"))
        self.chain = Chain(tags, *transitions)

    def spans(self, scores, lengths, threshold):
        tags = np.empty(len(scores) + 1, np.intp)
        scores = scores + self.bias
        for places, batch_lengths in batches(lengths, 4096):
            tags[places] = best_tags(self.chain, scores.take(places, 0, mode="clip"), batch_lengths)
        firsts, ends, labels = self.tags.decode(tags[:-1])
        return firsts, ends, labels, np.zeros(len(firsts))
