"""Turning what a user can mend into one line and an exit code."""

import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ner_mtl._internal.gc_threshold import seldom_collecting
from ner_mtl._internal.logs import PrintableFormatter, log_level, printable
from ner_mtl.errors import NO_ROOM, NerMtlError

# The modules that each extra in setup.cfg brings.
_EXTRAS = {
    "train": "docstring_parser jsonargparse lightning matplotlib msgspec mwparserfromhell onnx optuna psutil requests "
    "scipy sentencepiece sklearn sqlalchemy torch torchcrf torchmetrics transformers yaml",
    "serve": "fastapi pydantic starlette uvicorn",
    "spacy": "spacy srsly",
    "datasets": "datasets",
    "parquet": "pyarrow",
    "ray": "ray",
    "ja": "fugashi unidic_lite",
    "aws": "boto3 botocore",
}
_EXTRA_OF = {module: extra for extra, modules in _EXTRAS.items() for module in modules.split()}


def _no_room(error: BaseException | None) -> str | None:
    """Libraries written in Rust or C++ pass on the system's words in exceptions of their own, or fail again."""
    if error is None:
        return None
    return str(error) if any(os.strerror(code) in str(error) for code in NO_ROOM) else _no_room(error.__context__)


def _message(error: BaseException | None) -> str | None:
    """None for an error that is ours to mend."""
    if isinstance(error, NerMtlError):
        return str(error)
    if isinstance(error, ModuleNotFoundError) and (error.name or "").startswith("gensim"):
        return "this needs gensim, which has no wheel for Python 3.14; see docs/install.md for how to install it"
    if isinstance(error, ModuleNotFoundError) and (extra := _EXTRA_OF.get((error.name or "").partition(".")[0])):
        return (
            f"this needs {error.name}, from the {extra} extra. "
            f'Install ner_mtl again with it; in a checkout: pip install ".[{extra}]"'
        )
    if reason := _no_room(error):
        return f"{reason}. Make room, and run it again."
    return str(error) if isinstance(error, OSError) else None


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """So that drafts are removed and workers stopped, as after Ctrl-C."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _report_from_thread(failure: threading.ExceptHookArgs) -> None:
    if message := _message(failure.exc_value):
        print(f"error: {printable(message, keep_lines=True)}", file=sys.stderr)
    else:
        threading.__excepthook__(failure)


def _drop_output() -> None:
    """Or else the flush at exit would fail again, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def command_line() -> Iterator[None]:
    """Send the package's messages to standard error, and end on a user's error without a traceback."""
    log = logging.getLogger("ner_mtl")
    (handler := logging.StreamHandler()).setFormatter(PrintableFormatter())
    handlers, log.handlers = log.handlers, [handler]
    thread_hook, threading.excepthook = threading.excepthook, _report_from_thread
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with log_level(logging.INFO, log.name), _unwinding_on_sigterm(), seldom_collecting(20_000):
            yield
        sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # the reader has gone, as with `| head`
        _drop_output()
        sys.exit(141)
    except Exception as error:
        if (message := _message(error)) is None:
            raise
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()
        sys.exit(f"error: {printable(message, keep_lines=True)}")
    finally:
        log.handlers, threading.excepthook = handlers, thread_hook
