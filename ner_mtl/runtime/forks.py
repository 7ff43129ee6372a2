"""A fork waits until no thread is running a model.

Only the forking thread lives on in the child, so a lock that another one held, the word cache's or ONNX Runtime's
own, would stay held there for ever.
"""

import os
import sys
from contextlib import ExitStack
from threading import Lock, RLock, local
from weakref import WeakSet

_locks: WeakSet = WeakSet()
_listing, _held = Lock(), ExitStack()


class _ThisThread(local):
    """Each thread holds its own `running`, so threads never wait for each other."""

    def __init__(self) -> None:
        self.running = RLock()
        with _listing:
            _locks.add(self.running)


def _hold_all() -> None:
    _listing.acquire()
    for lock in list(_locks):
        _held.enter_context(lock)


def _release_all() -> None:
    _held.close()
    _listing.release()


this_thread = _ThisThread()
if sys.platform != "win32":
    os.register_at_fork(before=_hold_all, after_in_parent=_release_all, after_in_child=_release_all)
