"""Passages of like length, side by side."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# A matrix product with a single row takes another path, which rounds differently.
_MIN_STEPS = 2


class Batch(NamedTuple):
    # [T, B]: each token's number among all tokens. Past a passage's end it is the spare number after the last token.
    places: NDArray[np.intp]
    lengths: NDArray[np.int32]  # [B]


def batches(lengths: NDArray[np.int32], tokens: int) -> Iterator[Batch]:
    """All passages, longest first, in batches of about `tokens` places."""
    if len(lengths) == 1:
        yield Batch(np.arange(max(int(lengths[0]), _MIN_STEPS))[:, None], lengths)
        return
    ends = lengths.cumsum()
    order = np.argsort(-lengths, kind="stable")
    firsts, lengths = (ends - lengths)[order], lengths[order]
    done = 0
    while done < len(lengths):
        longest = int(lengths[done])
        chosen = slice(done, done + max(tokens // longest, 1))
        steps = np.arange(max(longest, _MIN_STEPS))[:, None]
        yield Batch(np.where(steps < lengths[chosen], steps + firsts[chosen], ends[-1]), lengths[chosen])
        done = chosen.stop
