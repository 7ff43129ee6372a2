"""Calls in processes of their own.

`multiprocessing` would run the caller's script again in each process, and so would Lightning for each further device.
Here, all that is run again is the one call.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from ner_mtl._internal.gc_threshold import seldom_collecting
from ner_mtl._internal.logs import PrintableFormatter
from ner_mtl.errors import NerMtlError

_REPLY = "NER_MTL_WORKER_REPLY"


def check_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and not (isinstance(count, int) and count > 0):
            raise NerMtlError(f"{name} must be a whole number above 0, not {count!r:.60}")


def threads_each(workers: int, threads: int | None) -> int:
    """By default, each worker's share of the cores."""
    check_counts(workers=workers, threads=threads)
    return threads or max(1, (os.cpu_count() or 1) // workers)


class Workers:
    """Its processes end when its block does."""

    def __init__(self) -> None:
        self.is_stopped = False
        self._started: list[subprocess.Popen[bytes]] = []
        self._starting = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._starting:
            self.is_stopped = True
        for process in self._started:
            process.terminate()
        for process in self._started:
            process.wait()

    def call[Result](
        self, function: Callable[[], Result], log: Path | None = None, environment: Mapping[str, str] = {}
    ) -> Result:
        """From any thread. The process's output is added to `log`, or else is shown."""
        level = logging.INFO if log else logging.getLogger("ner_mtl").getEffectiveLevel()
        with TemporaryDirectory() as scratch, log.open("ab") if log else nullcontext() as output:
            request, reply = Path(scratch, "request"), Path(scratch, "reply")
            request.write_bytes(pickle.dumps((function, level)))
            variables = {**os.environ, **environment, "PYTHONPATH": os.pathsep.join(sys.path), _REPLY: str(reply)}
            with self._starting:
                if self.is_stopped:
                    raise NerMtlError("stopped")
                command = [sys.executable, "-m", __name__, str(request)]
                self._started.append(process := subprocess.Popen(command, stdout=output, stderr=output, env=variables))
            if code := process.wait():
                raise NerMtlError(f"a process ended with exit code {code}; it may need more memory or disk")
            result, error = pickle.loads(reply.read_bytes())
        if error:
            raise error
        return result


def call_apart[Result](function: Callable[[], Result]) -> Result:
    with Workers() as workers:
        return workers.call(function)


def _answer(request: Path) -> None:
    reply = os.environ.pop(_REPLY, None)  # so that the processes of further devices write none
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    log = logging.getLogger("ner_mtl")
    log.addHandler(handler := logging.StreamHandler())
    handler.setFormatter(PrintableFormatter())
    outcome: tuple[object, Exception | None]
    try:
        function, level = pickle.loads(request.read_bytes())
        log.setLevel(level)
        outcome = function(), None
    except KeyboardInterrupt:
        sys.exit(130)
    except (NerMtlError, OSError, ImportError) as error:
        outcome = None, error
    except Exception as error:
        log.exception("the worker failed")
        outcome = None, NerMtlError(f"{type(error).__name__}: {error}")
    if reply:
        Path(reply).write_bytes(pickle.dumps(outcome))
    elif outcome[1]:
        sys.exit(f"error: {outcome[1]}")


if __name__ == "__main__":
    with seldom_collecting(20_000):
        _answer(Path(sys.argv[1]))
