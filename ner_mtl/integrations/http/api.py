"""The server's socket, processes and signals."""

import logging
import multiprocessing
import pickle
import signal
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from ipaddress import ip_address
from os import PathLike
from threading import Thread, current_thread, main_thread
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors.multiprocess import SIGNALS, Multiprocess

from ner_mtl.errors import NerMtlError
from ner_mtl.integrations.http.app import create_app
from ner_mtl.integrations.http.connection import Connection
from ner_mtl.integrations.http.guard import host_name
from ner_mtl.integrations.http.limits import Limits
from ner_mtl.runtime.tagger import Tagger, as_tagger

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


def host_names(host: str, address: str, allowed: Sequence[str]) -> frozenset[str] | None:
    """On a network, clients use names that the server cannot know, so it checks them only if it is told some."""
    if not allowed and not ip_address(address).is_loopback:
        return None
    for name in allowed:
        if not host_name(name) or {"*", ","} & set(name):
            raise NerMtlError(f"--allow-host takes one name, such as ner.example.org, and may repeat; not {name!r}")
    return frozenset(filter(None, map(host_name, [host, *allowed])))


def configure(make_app: Callable[[], FastAPI], limits: Limits, workers: int = 1) -> uvicorn.Config:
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
        timeout_keep_alive=limits.timeout,  # type: ignore[arg-type]
        timeout_worker_healthcheck=_WORKER_SILENCE_SECONDS,
    )


def _stop_with_parent() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    signal.raise_signal(signal.SIGTERM)


def _worker_app(pickled_tagger: bytes, *settings: Any) -> FastAPI:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("ner_mtl").setLevel(logging.INFO)
    sys.setswitchinterval(_SWITCH_SECONDS)
    Thread(target=_stop_with_parent, daemon=True).start()
    try:
        return create_app(pickle.loads(pickled_tagger), *settings)
    except NerMtlError as error:  # the folder has changed; with any other code, the worker would be restarted for ever
        log.error("error: %s", error)
        sys.exit(STARTUP_FAILURE)


def serve(
    tagger: Tagger | str | PathLike[str] | None = None,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    allow_host: str | Sequence[str] = (),
    access_log: bool = False,
    workers: int = 1,
    **limits: Any,
) -> None:
    """Tag over HTTP until SIGINT or SIGTERM, and then until each accepted request is answered.

    Args:
        tagger: Or a model folder. By default, the shipped model.
        host: "0.0.0.0" opens the server to the network, with no password.
        port: 0 takes any free one, which is logged.
        allow_host: Further names to answer to, as behind a proxy.
        access_log: Log each request's route, status, size and time.
        workers: Processes to serve in. More than one needs the main thread, and `if __name__ == "__main__":`.
        limits: The limits of `ner-mtl serve`, such as `max_body=100_000`.
    """
    bounds, is_main = Limits(**limits), current_thread() is main_thread()
    if workers < 1 or (workers > 1 and not is_main):
        raise NerMtlError(f"workers must be {'1 or more' if is_main else '1 off the main thread'}, not {workers}")
    # To a socket, an empty host, as from an unset variable, would mean every network.
    with listen(host or "127.0.0.1", port) as listener, ExitStack() as stack:
        address, port, *_ = listener.getsockname()
        names = host_names(host, address, [allow_host] if isinstance(allow_host, str) else allow_host)
        tagger, settings = as_tagger(tagger), (bounds, names, access_log)
        for number in SIGNALS if is_main else ():
            stack.callback(signal.signal, number, signal.getsignal(number))
        if workers == 1:
            server = uvicorn.Server(configure(partial(create_app, tagger, *settings), bounds))
            # Once it has stopped, uvicorn passes the signal on to the handler before its own, which must not be fatal.
            for number in (signal.SIGINT, signal.SIGTERM) if is_main else ():
                signal.signal(number, server.handle_exit)
            stack.callback(sys.setswitchinterval, sys.getswitchinterval())
            sys.setswitchinterval(_SWITCH_SECONDS)
        else:
            make_app = partial(_worker_app, pickle.dumps(tagger), *settings)
            supervisor = Multiprocess(configure(make_app, bounds, workers), [listener])
        log.info("Serving on http://%s:%d (Ctrl-C stops it)", f"[{address}]" if ":" in address else address, port)
        if workers == 1:
            return server.run([listener])
        supervisor.run()
        if any(process.exitcode == STARTUP_FAILURE for process in supervisor.processes):
            raise NerMtlError("a worker could not start")
