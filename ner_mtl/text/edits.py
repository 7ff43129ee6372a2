"""Replacing parts of a text, and moving offsets between the old text and the new."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

# Start, end, and what replaces that stretch.
Edit = tuple[int, int, str]
Bounds = tuple[list[int], list[int]]

_FAR = 1 << 60


def _moved(starts: Sequence[int], ends: Sequence[int], here: NDArray[np.int64], there: NDArray[np.int64]) -> Bounds:
    """`here` and `there` are [2, edits]: where each edit starts and ends in the two texts."""
    firsts, lasts = np.array(starts, np.int64), np.array(ends, np.int64)
    following, previous = here[1].searchsorted(firsts, "right"), here[0].searchsorted(lasts) - 1
    firsts += there[1][following - 1] - here[1][following - 1]
    lasts += there[1][previous] - here[1][previous]
    return np.minimum(firsts, there[0][following]).tolist(), np.maximum(lasts, there[1][previous]).tolist()


class EditedText:
    """A text after edits, which are in order and do not overlap.

    A stretch that is moved takes in a replacement whole, and leaves out what was deleted at its edges.
    """

    def __init__(self, source: str, edits: Iterable[Edit]) -> None:
        parts, places, done, shift = list[str](), [-1] * 4, 0, 0
        for start, end, new in edits:
            parts += source[done:start], new
            if growth := len(new) - (end - start):
                places += start, end, start + shift, end + shift + growth
            done, shift = end, shift + growth
        self.text = "".join([*parts, source[done:]])
        self._old, self._new = np.array(places + [_FAR] * 4).reshape(-1, 2, 2).transpose(1, 2, 0).copy()

    def to_source(self, starts: Sequence[int], ends: Sequence[int]) -> Bounds:
        return _moved(starts, ends, self._new, self._old)

    def from_source(self, starts: Sequence[int], ends: Sequence[int]) -> Bounds:
        return _moved(starts, ends, self._old, self._new)
