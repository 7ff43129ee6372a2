"""Laying sequences of different lengths side by side."""

import numpy as np
from numpy.typing import NDArray


def side_by_side(values: NDArray, lengths: NDArray[np.integer]) -> NDArray:
    """Sequences joined end to end, [tokens], to time-major [T, B]. Each is padded with its own last value."""
    ends = lengths.cumsum()
    return values[np.minimum(np.arange(lengths.max())[:, None] + (ends - lengths), ends - 1)]
