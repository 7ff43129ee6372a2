"""The layout of a text: which line breaks only wrap a paragraph."""

from collections.abc import Iterable
from itertools import pairwise

_USUAL_WIDTHS = range(30, 161)


def is_hard_wrapped(lines: Iterable[str]) -> bool:
    """Whether these lines, such as a file's first hundred, are plainly paragraphs that were wrapped at some width."""
    lines = [line.rstrip() for line in lines]
    pairs = [(line, following.lstrip("> \t")) for line, following in pairwise(lines) if line and following]
    lengths = sorted(len(line) for line, _ in pairs)
    if not lengths or (width := lengths[len(lengths) * 9 // 10]) not in _USUAL_WIDTHS:
        return False
    wrapped = sum(
        0.8 * width <= len(line) <= 1.1 * width and following[:1].islower() and line[-1] not in ".!?…;"
        for line, following in pairs
    )
    has_sentences = any(not line.islower() or ". " in line for line, _ in pairs)
    return has_sentences and wrapped >= max(4, 0.4 * len(pairs))
