"""The grid of all spans that the nested head scores, and tagging with it.

Cell [w, n] of the grid is the span of w + 1 tokens that starts at token n.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ner_mtl._internal.streaming import groups
from ner_mtl.heads.runtime import Encoded, HeadRuntime
from ner_mtl.heads.spans import LEAST_PROBABILITY, Floats, Integers, Mask, Mentions, Spans, in_text_order
from ner_mtl.runtime.folder import ModelFolder

_TOKENS_AT_ONCE = 2_000  # as `groups` counts them; about 700 in sentences of usual length


def span_grid(lengths: Integers, max_width: int, is_barred: Mask = None) -> NDArray[np.bool_]:
    """[max_width, tokens]: the spans that stay within their passage and hold no barred token."""
    tokens = np.arange(lengths.sum())
    limits = lengths.cumsum().repeat(lengths)
    if is_barred is not None:
        limits = np.minimum.accumulate(np.where(is_barred, tokens, limits)[::-1])[::-1]
    return np.arange(max_width)[:, None] < limits - tokens


def cut_at(lengths: Integers, breaks: Integers) -> Integers:
    """The lengths of the passages, once they are also cut before each of these tokens."""
    return np.diff(np.union1d(np.append(0, lengths.cumsum()), breaks))


def _without_crossing(spans: Mentions, scores: Floats) -> list[int]:
    """Likeliest first, each span is kept if it nests with, or lies apart from, all that are kept."""
    size = int(spans.ends.max(initial=0)) + 1
    # At each token boundary, the furthest that a kept span reaches from it, rightwards and leftwards.
    rightmost, leftmost, kept = [0] * size, [size] * size, []
    order = np.argsort(-scores, kind="stable")
    for number, first, end in zip(
        order.tolist(), spans.firsts[order].tolist(), spans.ends[order].tolist(), strict=True
    ):
        if end - first == 1 or (max(rightmost[first + 1 : end]) <= end and min(leftmost[first + 1 : end]) >= first):
            rightmost[first], leftmost[end] = max(rightmost[first], end), min(leftmost[end], first)
            kept.append(number)
    return kept


def nested_spans(probabilities: Floats, lengths: Integers, threshold: float | None = None) -> tuple[Mentions, Floats]:
    """From [widths, tokens, 1 + labels], "no entity" first: the best spans that nest, or all from a threshold up."""
    floor = threshold or LEAST_PROBABILITY
    is_possible = span_grid(lengths, len(probabilities)) & (probabilities[..., 0] <= 1 - floor + 1e-5)
    widths, firsts = is_possible.nonzero()
    chances = probabilities[widths, firsts, 1:].astype(float).round(6)
    is_kept = chances >= floor
    if threshold is None:
        is_kept &= np.arange(chances.shape[1]) == chances.argmax(1)[:, None]
    cells, labels = is_kept.nonzero()
    spans, scores = Mentions(firsts[cells], firsts[cells] + widths[cells] + 1, labels), chances[cells, labels]
    kept = _without_crossing(spans, scores) if threshold is None else slice(None)
    return Mentions(*(column[kept] for column in spans)), scores[kept]


class NestedRuntime(HeadRuntime):
    def __init__(self, folder: ModelFolder, task: str, threads: int) -> None:
        self._graph = folder.head_session(task, "spans", threads)

    def spans(self, encoded: Encoded, threshold: float | None) -> Spans:
        found, bounds = [], pairwise([0, *cut_at(encoded.lengths, encoded.breaks).cumsum().tolist()])
        for passages in groups(bounds, lambda pair: pair[1] - pair[0], _TOKENS_AT_ONCE):
            first, lengths = passages[0][0], np.diff(passages)[:, 0]
            probabilities = self._graph.run(None, {"states": encoded.states[first : passages[-1][1]]})[0]
            (firsts, ends, labels), scores = nested_spans(probabilities, lengths, threshold)
            found.append(Spans(firsts + first, ends + first, labels, scores))
        return in_text_order(found)
