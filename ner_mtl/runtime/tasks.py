"""A task's heads in a model folder. A CRF's scores come with the encoder's; other heads are graphs over its states."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ner_mtl._internal.streaming import groups
from ner_mtl.heads.lattice import Chain
from ner_mtl.heads.relations.pairs import Candidates, Links, PairInputs
from ner_mtl.heads.spans import Floats, Integers, Mentions, cut_at, nested_spans
from ner_mtl.runtime.folder import WEIGHTS, ModelFolder
from ner_mtl.runtime.heads import Head, Spans, in_text_order

_NESTED_TOKENS_AT_ONCE = 2_000  # as `groups` counts them; about 700 in sentences of usual length


def head_graph_name(task_number: int, part: str) -> str:
    return f"head{task_number}.{part}.onnx"


class Encoded(NamedTuple):
    """Passages, joined end to end."""

    lengths: NDArray[np.int32]
    breaks: Integers  # tokens inside them that no span may carry on into
    scores: Floats  # [tokens, K] of the tasks asked for, side by side
    states: Floats  # [tokens, size]; empty if no head reads them
    summaries: Floats  # [passages, size], likewise


class Task:
    def __init__(self, folder: ModelFolder, name: str, encoder_size: int, threads: int) -> None:
        self.tags, number = folder.tasks[name], list(folder.tasks).index(name)
        self.reads_states = self.tags.head != "crf" or self.tags.relations is not None
        no_weights = np.zeros((encoder_size, 0), np.float32)
        if self.tags.head == "crf":
            self._head = Head.of(self.tags, folder.arrays(WEIGHTS, f"head_list.{number}."))
        else:
            self._head = Head(self.tags, no_weights, np.zeros(len(self.tags), np.float32), Chain.even(self.tags))
            self._spans = folder.session(head_graph_name(number, "spans"), threads)
        # [encoder size, K]: what the encoder's graph multiplies its states by for this task.
        self.weights = self._head.weights
        if self.tags.relations:
            self._relations = folder.session(head_graph_name(number, "relations"), threads)
            classes = self._relations.get_outputs()[0].shape[1]  # a name, if the graph does not say
            if isinstance(classes, int) and classes != 1 + len(self.tags.relations.labels):
                raise ValueError(f"the relation head of {name} does not fit its labels")

    def spans(self, scores: Floats, encoded: Encoded, threshold: float | None) -> Spans:
        """`scores` are the states times `weights`."""
        if self.tags.head == "nested":
            return self._nested(encoded, threshold)
        if self.tags.head == "mlp":
            scores = self._spans.run(None, {"states": encoded.states})[0]
        if len(encoded.breaks):
            scores = self.tags.broken_at(scores, encoded.breaks)
        return self._head.spans(scores, encoded.lengths, threshold)

    def _nested(self, encoded: Encoded, threshold: float | None) -> Spans:
        found, bounds = [], pairwise([0, *cut_at(encoded.lengths, encoded.breaks).cumsum().tolist()])
        for passages in groups(bounds, lambda pair: pair[1] - pair[0], _NESTED_TOKENS_AT_ONCE):
            first, lengths = passages[0][0], np.diff(passages)[:, 0]
            probabilities = self._spans.run(None, {"states": encoded.states[first : passages[-1][1]]})[0]
            (firsts, ends, labels), scores = nested_spans(probabilities, lengths, threshold)
            found.append(Spans(firsts + first, ends + first, labels, scores))
        return in_text_order(found)

    def _classify(self, *arguments: NDArray) -> Floats:
        inputs = dict(zip(("states", "summaries", *PairInputs._fields), arguments, strict=True))
        return self._relations.run(None, {used.name: inputs[used.name] for used in self._relations.get_inputs()})[0]

    def links(self, mentions: Mentions, encoded: Encoded, sentence_ends: Integers) -> Links:
        candidates = Candidates(self.tags, mentions, sentence_ends, encoded.lengths.cumsum())
        return candidates.links(self._classify, encoded.states, encoded.summaries)
