"""Changing how much is logged, without changing it for the program that called us."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def log_level(level: int, *names: str) -> Iterator[None]:
    """In the block, the named loggers have this level."""
    with ExitStack() as stack:
        for logger in map(logging.getLogger, names):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(level)
        yield
