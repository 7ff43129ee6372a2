"""What depends on a word alone is computed once, and kept within a bound."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count, islice
from mmap import ACCESS_COPY, mmap
from threading import Lock

import numpy as np
from numpy.typing import NDArray

MAX_BYTES = 64 << 20
_BYTES_PER_ENTRY = 180  # a string's header, its number and its slot in the dictionary


class WordCache:
    """A table with a row for each word. Rows are only ever added; a full table is left to its readers for a new one."""

    def __init__(self, encode: Callable[[Sequence[str]], NDArray]) -> None:
        self._encode, self._lock = encode, Lock()
        self._example = encode(["а"])[0]
        self._start_afresh()

    def _start_afresh(self, least_rows: int = 1) -> None:
        self._rows: dict[str, int] = defaultdict(count().__next__)
        self._filled = self._bytes = 0
        capacity = max(MAX_BYTES // (self._example.nbytes + _BYTES_PER_ENTRY), least_rows)
        # Mapped memory goes back to the system with the table; the allocator would keep it, in fragments.
        memory = mmap(-1, capacity * self._example.nbytes, access=ACCESS_COPY)
        self._table = np.frombuffer(memory, self._example.dtype).reshape(capacity, -1)

    def look_up(self, words: Sequence[str]) -> tuple[NDArray, NDArray[np.intp]]:
        """The table, and each word's row in it."""
        with self._lock:
            if self._bytes > MAX_BYTES or len(self._rows) + len(words) > len(self._table):
                self._start_afresh(len(words))
            rows = np.fromiter(map(self._rows.__getitem__, words), np.intp, len(words))
            if len(self._rows) > self._filled:
                self._fill(list(islice(reversed(self._rows), len(self._rows) - self._filled))[::-1])
            return self._table, rows

    def _fill(self, words: list[str]) -> None:
        self._table[self._filled : self._filled + len(words)] = self._encode(words)
        self._filled += len(words)
        self._bytes += len(words) * (self._example.nbytes + _BYTES_PER_ENTRY) + 2 * sum(map(len, words))
