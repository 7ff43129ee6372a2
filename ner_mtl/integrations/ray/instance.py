"""Joining a Ray cluster, or starting a private instance, without the outside contacts that Ray makes by default."""

import logging
import os
import secrets
import signal
import socket
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from unittest.mock import patch

from ner_mtl.errors import NerMtlError

_OBJECT_STORE_BYTES = 512 << 20
# Ray's sockets lie 70 characters below its folder, and a socket's path has room for 103.
_LONGEST_TEMPORARY_FOLDER = 20


def _private_instance(stack: ExitStack, cpus: int | None) -> dict[str, Any]:
    """Prepare for it, and give the arguments that start it."""
    from ray._private.authentication_test_utils import reset_auth_token_state
    from ray._private.node import Node

    # Other users of the machine can reach loopback too, and whoever reaches Ray can run code.
    stack.callback(reset_auth_token_state)
    stack.enter_context(patch.dict(os.environ, RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex()))
    reset_auth_token_state()
    # Even with the dashboard and usage statistics off, this process asks three clouds' metadata addresses where it is.
    stack.enter_context(patch.object(Node, "start_api_server"))
    parent = None if len(tempfile.gettempdir()) <= _LONGEST_TEMPORARY_FOLDER else "/tmp"
    folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="ray-", dir=parent, ignore_cleanup_errors=True))
    return {
        "address": "local",
        "num_cpus": cpus,
        "num_gpus": 0,
        "resources": {"TPU": 0},  # a TPU, once found, is looked up at Google's metadata address
        "object_store_memory": _OBJECT_STORE_BYTES,
        "include_dashboard": False,
        "_temp_dir": folder,
    }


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
def connected(address: str | None = None, cpus: int | None = None) -> Iterator[None]:
    """Run the block on the cluster at `address`, or else on a new instance of `cpus` that listens on loopback only.

    A process that is already connected stays as it is.
    """
    import ray
    from ray._private import ray_constants

    if ray.is_initialized():
        yield
        return
    if address and address != "auto":
        _check_reachable(address)
    on_sigterm = signal.getsignal(signal.SIGTERM)
    with ExitStack() as stack:
        # Despite its name it holds on Linux: Ray takes loopback, in place of its route to 8.8.8.8, as its own address.
        stack.enter_context(patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0"))
        stack.enter_context(patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
        arguments = {"address": address} if address else _private_instance(stack, cpus)
        stack.callback(ray.shutdown)
        try:
            with warnings.catch_warnings(action="ignore"):
                ray.init(**arguments, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            action = f"join the Ray cluster at {address}" if address else "start Ray"
            raise NerMtlError(f"cannot {action}: {' '.join(str(error).split())}") from error
        with suppress(ValueError):  # off the main thread
            signal.signal(signal.SIGTERM, on_sigterm)  # Ray's own ends the instance before the caller can clean up
        yield
