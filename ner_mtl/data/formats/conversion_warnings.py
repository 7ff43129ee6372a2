"""Counting what a reader leaves out or a format cannot hold, for one warning of each kind."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

log = logging.getLogger(__name__)

_tally: ContextVar[tuple[Counter[str], dict[str, str]]] = ContextVar("tally")


def note(what: str, count: int = 1, path: Path | None = None, line: int | None = None) -> None:
    """Add to a count of the enclosing `counted` block. The first place given is the warning's example."""
    if count and (tally := _tally.get(None)):
        counts, examples = tally
        counts[what] += count
        if path and what not in examples:
            examples[what] = f", such as {path.name}" + (f":{line}" if line else "")


@contextmanager
def counted(opening: str | None) -> Iterator[None]:
    """If the block ends well, log each count after `opening`. With None, nothing is logged."""
    counts, examples = Counter[str](), dict[str, str]()
    token = _tally.set((counts, examples))
    try:
        yield
    finally:
        _tally.reset(token)
    for what, count in counts.items() if opening else ():
        log.warning("%s %s: %d%s", opening, what, count, examples.get(what, ""))
