"""Stopping long work on another thread, which Python cannot interrupt from outside."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar

# A thread sets it to a function that raises once the thread's work is no longer wanted.
checkpoint: ContextVar[Callable[[], object]] = ContextVar("checkpoint", default=bool)


def cancellable[Item](items: Iterable[Item]) -> Iterator[Item]:
    """Passes the checkpoint before each item."""
    for item in items:
        checkpoint.get()()
        yield item
