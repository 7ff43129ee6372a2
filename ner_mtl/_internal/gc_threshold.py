"""Python's cycle collector, which takes a tenth to a third of work that keeps many small objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def seldom_collecting(objects: int = 200_000) -> Iterator[None]:
    """In the block, look for cycles only after this many more objects."""
    usual = gc.get_threshold()
    gc.set_threshold(objects)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
