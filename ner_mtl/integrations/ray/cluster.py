"""Joining a Ray cluster or starting a private one, and sending it a model.

Ray has no public means to avoid the outside contacts that it makes by default, so setup.cfg pins its minor version.
"""

import logging
import os
import secrets
import signal
import socket
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import ray
from ray._private import ray_constants
from ray._private.node import Node
from ray._raylet import AuthenticationTokenLoader, Config  # type: ignore[attr-defined]

from ner_mtl.errors import NerMtlError
from ner_mtl.runtime.folder import ModelFolder
from ner_mtl.runtime.serialization import read_files, temporary_copy
from ner_mtl.runtime.tagger import Tagger

# Ray's sockets lie 70 characters below its folder, and a socket's path has room for 103.
_LONGEST_TEMPORARY_FOLDER = 20


def _set_variables(stack: ExitStack, **values: str) -> None:
    for name in values:
        stack.callback(os.environ.update, {name: os.environ[name]} if name in os.environ else {})
        stack.callback(os.environ.pop, name, None)
    os.environ.update(values)


def _set_attribute(stack: ExitStack, owner: object, name: str, value: object) -> None:
    stack.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, value)


def _reread_token() -> None:
    Config.initialize("")
    AuthenticationTokenLoader.instance().reset_cache()


def _private_instance(stack: ExitStack) -> dict[str, Any]:
    """Prepare for it, and give the arguments that start it."""
    # Other users of the machine can reach loopback too, and whoever reaches Ray can run code.
    stack.callback(_reread_token)
    _set_variables(stack, RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex())
    _reread_token()
    # Even with the dashboard and usage statistics off, this process asks three clouds' metadata addresses where it is.
    _set_attribute(stack, Node, "start_api_server", lambda *arguments, **options: None)
    parent = None if len(tempfile.gettempdir()) <= _LONGEST_TEMPORARY_FOLDER else "/tmp"
    folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="ray-", dir=parent, ignore_cleanup_errors=True))
    no_accelerators = {"num_gpus": 0, "resources": {"TPU": 0}}  # a TPU is looked up at Google's metadata address
    return {"object_store_memory": 512 << 20, "include_dashboard": False, "_temp_dir": folder, **no_accelerators}


def _check_reachable(address: str) -> None:
    """Ray would keep trying for minutes."""
    host, _, port = address.rpartition(":")
    if "/" in host or not host or not port.isdecimal() or int(port) > 65535:
        raise NerMtlError(f"give the head node as HOST:PORT, or auto, and run on one of the nodes; not {address}")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except OSError as error:
        raise NerMtlError(f"cannot join the Ray cluster at {address}: {error.strerror or error}") from None


@contextmanager
def ray_connection(address: str | None = None, cpus: int | None = None) -> Iterator[None]:
    """Run a `with` block on Ray. A process that is already connected stays as it is.

    Args:
        address: A cluster's "HOST:PORT", or "auto". By default, a private instance on loopback runs for the block.
        cpus: The cores of a private instance. By default, all.
    """
    if ray.is_initialized():
        yield
        return
    if address and address != "auto":
        _check_reachable(address)
    on_sigterm = signal.getsignal(signal.SIGTERM)
    with ExitStack() as stack:
        # Despite its name it holds on Linux: Ray takes loopback, in place of its route to 8.8.8.8, as its own address.
        _set_variables(stack, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0")
        _set_attribute(stack, ray_constants, "ENABLE_RAY_CLUSTER", False)
        arguments = {} if address else {"num_cpus": cpus, **_private_instance(stack)}
        stack.callback(ray.shutdown)
        try:
            with warnings.catch_warnings(action="ignore"):
                ray.init(address or "local", **arguments, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            action = f"join the Ray cluster at {address}" if address else "start Ray"
            raise NerMtlError(f"cannot {action}: {' '.join(str(error).split())}") from error
        with suppress(ValueError):  # off the main thread
            signal.signal(signal.SIGTERM, on_sigterm)  # Ray's own ends the instance before the caller can clean up
        yield


class StoredModel(NamedTuple):
    """In Ray's object store, so that its folder need not exist on the workers."""

    files: ray.ObjectRef
    tasks: tuple[str, ...]
    threads: int
    precision: str
    names: ray.ObjectRef | None


def store(tagger: Tagger, threads: int) -> StoredModel:
    # The workers of a node share one copy of an array, where each would get its own of `bytes`.
    files = {name: np.frombuffer(content, np.uint8) for name, content in read_files(ModelFolder(tagger.path)).items()}
    names = ray.put(tagger.names) if tagger.names else None
    return StoredModel(ray.put(files), tuple(tagger("").layers), threads, tagger.precision, names)


@lru_cache(maxsize=1)
def load_stored(model: StoredModel) -> Tagger:
    """A worker loads it once, and keeps its word cache from task to task."""
    with temporary_copy(ray.get(model.files)) as folder:
        return Tagger(ModelFolder(folder), *model[1:4], names=ray.get(model.names) if model.names else None)
