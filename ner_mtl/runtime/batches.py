"""Passages of like length, side by side."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Batch(NamedTuple):
    # [T, B]: each token's number among all tokens. Past a passage's end it is the spare number after the last token.
    places: NDArray[np.intp]
    lengths: NDArray[np.int32]  # [B]


def batches(lengths: NDArray[np.int32], tokens: int) -> Iterator[Batch]:
    """All passages, longest first, in batches of about `tokens` places."""
    if len(lengths) == 1:
        yield Batch(np.arange(int(lengths[0]))[:, None], lengths)
        return
    ends = lengths.cumsum()
    order = np.argsort(-lengths, kind="stable")
    firsts, lengths = (ends - lengths)[order], lengths[order]
    done = 0
    while done < len(lengths):
        longest = int(lengths[done])
        chosen = slice(done, done + max(tokens // longest, 1))
        steps = np.arange(longest)[:, None]
        yield Batch(np.where(steps < lengths[chosen], steps + firsts[chosen], ends[-1]), lengths[chosen])
        done = chosen.stop
