"""Working through a stream in groups of bounded size, in this process or in several."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from threading import Thread

from ner_mtl.errors import NerMtlError

_CHARACTERS_PER_ITEM = 40  # so that a group of empty texts ends too


def groups[Item](
    items: Iterable[Item], characters: Callable[[Item], int], limit: int, is_idle: Callable[[], bool] = bool
) -> Iterator[list[Item]]:
    """A group ends when it is full or the source is idle. If the source fails, what it gave before comes first."""
    group, size = [], 0
    try:
        for item in items:
            size += characters(item) + _CHARACTERS_PER_ITEM
            group.append(item)
            if size >= limit or is_idle():
                yield group
                group, size = [], 0
    except Exception:
        if group:
            yield group
        raise
    if group:
        yield group


def _start_worker() -> None:
    """Ctrl-C is left to the parent, and the worker does not outlive it."""
    from multiprocessing import parent_process

    def end_with_parent() -> None:
        parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_parent, daemon=True).start()


def map_in_workers[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    """Like `map`, in order, with a few items for each process under way."""
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
    from multiprocessing import get_context

    # A forked copy of a process that has threads can hang.
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _start_worker)
    pending: deque[Future[Result]] = deque()

    def submitted() -> Iterator[Future[Result]]:
        try:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) > 3 * workers:
                    yield pending.popleft()
        except Exception:
            yield from pending
            raise
        yield from pending

    try:
        yield from map(Future.result, submitted())
    except BrokenExecutor as error:
        raise NerMtlError(
            'a worker process ended early: it ran out of memory, or your script lacks `if __name__ == "__main__":`'
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)
