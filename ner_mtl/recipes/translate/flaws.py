"""Telling empty and looping translations from sound ones, in any script."""

import re

from ner_mtl.recipes.translate.backend import Flaw

# In UTF-8 bytes, which weigh scripts more evenly than characters do.
_PROBE, _LONG_PHRASE, _LONGEST_PERIOD, _SHORTEST_LOOP = 4, 30, 600, 16

has_letter = re.compile(r"[^\W\d_]").search


def _repeated_bytes(text: str) -> int:
    """The size of the longest run of copies, less its first. A run is anything thrice in a row, or a long phrase twice.

    Where a few bytes occur next gives a period to try; a regular expression would try every period at every place.
    """
    data, longest, place = f"{text} ".encode(), 0, 0
    while place + _PROBE < len(data):
        first, end = place, place + _PROBE
        period = data.find(data[first:end], first + 1, end + _LONGEST_PERIOD) - first
        if period > 0:
            while first and data[first - 1] == data[first - 1 + period]:
                first -= 1
            while end + period < len(data) and data[end] == data[end + period]:
                end += 1
            if end - first >= (period if period >= _LONG_PHRASE else 2 * period):
                longest = max(longest, end - first)
        place = end
    return longest


def loops(source: str, translation: str) -> bool:
    """Whether the translation repeats itself far more than its source does, or is longer than any language needs."""
    if len(translation) > 3 * len(source.encode()) + 40:
        return True
    repeated = _repeated_bytes(translation)
    return repeated >= _SHORTEST_LOOP and repeated > 4 * _repeated_bytes(source)


def find_flaw(source: str, translation: str) -> Flaw | None:
    if loops(source, translation):
        return "looping"
    return None if has_letter(translation) else "empty"
