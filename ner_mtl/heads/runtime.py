"""What tagging needs of a head. Nothing here imports torch."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ner_mtl.heads.decoding import decode
from ner_mtl.heads.lattice import Chain
from ner_mtl.heads.spans import Floats, Integers, Spans
from ner_mtl.runtime.folder import ModelFolder


class Encoded(NamedTuple):
    """Passages, joined end to end."""

    lengths: NDArray[np.int32]
    breaks: Integers  # tokens inside them that no span may carry on into
    scores: Floats  # [tokens, K]: the states times the head's `weights`
    states: Floats  # [tokens, size]; empty if no head reads them
    summaries: Floats  # [passages, size], likewise


class HeadRuntime(ABC):
    """A `Head` for tagging. Threads share it.

    Attributes:
        weights: [size, K], which the encoder multiplies its states by for this head. With None, it gets the states.
    """

    weights: Floats | None = None

    @abstractmethod
    def __init__(self, folder: ModelFolder, task: str, threads: int) -> None: ...

    @abstractmethod
    def spans(self, encoded: Encoded, threshold: float | None) -> Spans:
        """The best spans, or all from a threshold up, as arrays of first tokens, ends, label numbers and scores."""


class TaggingRuntime(HeadRuntime):
    """Runs the graph that a `TaggingHead` exports."""

    def __init__(self, folder: ModelFolder, task: str, threads: int) -> None:
        self.chain, self._graph = Chain.even(folder.tasks[task]), folder.head_session(task, "spans", threads)

    def tag_scores(self, encoded: Encoded) -> Floats:
        return self._graph.run(None, {"states": encoded.states})[0]

    def spans(self, encoded: Encoded, threshold: float | None) -> Spans:
        scores = self.tag_scores(encoded)
        if len(encoded.breaks):
            scores = self.chain.tags.broken_at(scores, encoded.breaks)
        return decode(self.chain, scores, encoded.lengths, threshold)
