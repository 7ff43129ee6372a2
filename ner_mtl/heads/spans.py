"""Spans as arrays of token numbers, counted through passages that are joined end to end."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ner_mtl.tags import TokenSpan

Integers = NDArray[np.integer]
Floats = NDArray[np.floating]
Mask = NDArray[np.bool_] | None

IGNORED = -100  # a target that teaches nothing
# Answering from half the expected F1 up gives the best F1, and these heads score near 80.
LEAST_PROBABILITY = 0.4


class Mentions(NamedTuple):
    firsts: Integers
    ends: Integers
    labels: Integers

    @classmethod
    def of(cls, spans: Sequence[TokenSpan], labels: Sequence[str]) -> "Mentions":
        numbers = {label: number for number, label in enumerate(labels)}
        rows = [(first, end, numbers[label]) for first, end, label in spans]
        return cls(*np.array(rows, np.int64).reshape(-1, 3).T)

    def touching(self, is_marked: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Which of them hold a marked token."""
        before = np.append(0, is_marked.cumsum())
        return before[self.ends] > before[self.firsts]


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
