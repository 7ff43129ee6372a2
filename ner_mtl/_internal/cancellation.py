"""Stopping long work on another thread, which Python cannot interrupt from outside."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

# A thread sets it to a function that raises once the thread's work is no longer wanted.
checkpoint: ContextVar[Callable[[], object]] = ContextVar("checkpoint", default=bool)


def cancellable(items: Iterable[Item]) -> Iterator[Item]:
    """Passes the checkpoint before each item."""
    for item in items:
        checkpoint.get()()
        yield item
