"""The socket, the processes and the signals."""

import logging
import multiprocessing
import pickle
import signal
import socket
import sys
from collections.abc import Callable
from functools import partial
from threading import Thread

import uvicorn
from fastapi import FastAPI
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from ner_mtl.errors import NerMtlError
from ner_mtl.integrations.http.app import create_app
from ner_mtl.integrations.http.connection import Connection
from ner_mtl.integrations.http.settings import Settings
from ner_mtl.runtime.tagger import Tagger

log = logging.getLogger(__name__)

# A small request takes the interpreter's lock dozens of times, and beside a large one waits this long for each.
_SWITCH_SECONDS = 0.0002
# A worker that is silent for longer is replaced. It first speaks after its imports, before it loads the model.
_WORKER_SILENCE_SECONDS = 20


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        reason = (getattr(error, "strerror", None) or str(error)).partition(" (while")[0]
        raise NerMtlError(f"cannot listen on {host}, port {port}: {reason}; choose another --host or --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def configure(make_app: Callable[[], FastAPI], settings: Settings, workers: int = 1) -> uvicorn.Config:
    return uvicorn.Config(
        make_app,
        factory=True,
        workers=workers,
        http=Connection,
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,  # it has paths and queries
        proxy_headers=False,
        server_header=False,
        headers=[("x-content-type-options", "nosniff")],
        timeout_keep_alive=settings.limits.timeout,  # type: ignore[arg-type]
        timeout_worker_healthcheck=_WORKER_SILENCE_SECONDS,
    )


def _stop_with_parent() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    signal.raise_signal(signal.SIGTERM)


def _worker_app(pickled_tagger: bytes, settings: Settings) -> FastAPI:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("ner_mtl").setLevel(logging.INFO)
    sys.setswitchinterval(_SWITCH_SECONDS)
    Thread(target=_stop_with_parent, daemon=True).start()
    try:
        return create_app(pickle.loads(pickled_tagger), settings)
    except NerMtlError as error:  # the folder has changed; with any other code, the worker would be restarted for ever
        log.error("error: %s", error)
        sys.exit(STARTUP_FAILURE)


def serve(tagger: Tagger, listener: socket.socket, settings: Settings, workers: int) -> None:
    """Until SIGINT or SIGTERM, and then until each accepted request is answered."""
    if workers == 1:
        server = uvicorn.Server(configure(partial(create_app, tagger, settings), settings))
        # Once it has stopped, uvicorn passes the signal on to the handler before its own, which must not be fatal.
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, server.handle_exit)
        sys.setswitchinterval(_SWITCH_SECONDS)
    else:
        make_app = partial(_worker_app, pickle.dumps(tagger), settings)
        supervisor = Multiprocess(configure(make_app, settings, workers), [listener])
    host, port, *_ = listener.getsockname()
    log.info("Serving on http://%s:%d (Ctrl-C stops it)", f"[{host}]" if ":" in host else host, port)
    if workers == 1:
        return server.run([listener])
    supervisor.run()
    if any(process.exitcode == STARTUP_FAILURE for process in supervisor.processes):
        raise NerMtlError("a worker could not start")
