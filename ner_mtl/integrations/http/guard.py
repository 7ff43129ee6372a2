"""What each request passes through: the checks of its sender and size, the queue, and a log without its text."""

import asyncio
import json
import logging
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ner_mtl.integrations.http.limits import Limits, Refusal

log = logging.getLogger(__name__)

# A body or an answer up to this size is bounded by the count of requests alone, so large ones cannot crowd it out.
_SMALL_BYTES = 1 << 16
_LARGEST_BODIES_HELD = 32
_LINGER_SECONDS = 2
_LONGEST_DETAIL = 1000
_BUSY = 503, "the queue is full; try again"


def host_name(address: str) -> str:
    """Of `name`, `name:port` or a URL; empty if it is none of them."""
    try:
        return (urlsplit(address if "://" in address else f"//{address}").hostname or "").rstrip(".")
    except ValueError:
        return ""


@lru_cache(maxsize=64)
def _is_ours(host: bytes, names: frozenset[str]) -> bool:
    """DNS rebinding needs a name that its site controls, so any bare address is safe."""
    name = host_name(host.decode("latin-1"))
    try:
        ip_address(name)
    except ValueError:
        return name in names or name.rpartition(".")[2] == "localhost"
    return True


def _check_sender(method: str, headers: dict[bytes, bytes], names: frozenset[str] | None) -> None:
    if names is not None and not _is_ours(headers.get(b"host", b"localhost"), names):
        raise Refusal(403, "this server does not answer to that Host; start it with --allow-host NAME")
    # Without CORS such a page could not read the answer, but it could still keep the server busy.
    is_foreign = method == "POST" and headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site")
    if is_foreign and host_name(headers.get(b"origin", b"").decode("latin-1")) not in (names or ()):
        raise Refusal(403, "another site's page may not post here; start the server with --allow-host NAME")


class Queue:
    def __init__(self, limits: Limits) -> None:
        self.limits, self.requests, self.free_bytes = limits, 0, _LARGEST_BODIES_HELD * limits.max_body


class _Exchange:
    """One request and its answer. Bytes count as they arrive, and the request once it is whole."""

    def __init__(self, queue: Queue, receive: Receive, send: Send) -> None:
        self._queue, self._receive, self._send = queue, receive, send
        self.status = self._held_bytes = 0
        self._awaits_body, self._is_accepted, self._is_large = True, False, False

    def _hold(self, size: int) -> None:
        self._queue.free_bytes -= size - self._held_bytes
        self._held_bytes = size

    def leave(self) -> None:
        self._queue.requests -= self._is_accepted
        self._hold(0)

    def _check_size(self, size: int) -> None:
        if size > (most := self._queue.limits.max_body):
            raise Refusal(413, f"the body is over the limit of {most} bytes")

    async def accept(self, declared_size: int) -> bytes:
        """Read the body, and join the queue."""
        queue, body = self._queue, bytearray()
        self._check_size(declared_size)
        try:
            async with asyncio.timeout(queue.limits.timeout):
                while self._awaits_body:
                    if (message := await self._receive())["type"] == "http.disconnect":
                        raise Refusal(499, "the client has left")
                    body += message.get("body", b"")
                    self._awaits_body = message.get("more_body", False)
                    self._check_size(len(body))
                    if len(body) > _SMALL_BYTES:
                        if len(body) - self._held_bytes > queue.free_bytes:
                            raise Refusal(*_BUSY)
                        self._hold(len(body))
        except TimeoutError:
            raise Refusal(408, f"the body did not arrive in {queue.limits.timeout:g} seconds") from None
        if queue.requests >= queue.limits.max_queue:
            raise Refusal(*_BUSY)
        queue.requests, self._is_accepted = queue.requests + 1, True
        return bytes(body)

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            size = int(dict(message["headers"]).get(b"content-length", 0))
            if size > _SMALL_BYTES:
                if self._queue.free_bytes < 0:  # one answer may overdraw the queue, until its client has read it
                    raise Refusal(*_BUSY)
                self._hold(self._held_bytes + size)
                self._is_large = True
            self.status = message["status"]
        elif self._is_large and not message.get("more_body"):
            # The second send waits until the client has read the first, so the answer is counted for as long as held.
            await self._send({**message, "more_body": True})
            message = {"type": "http.response.body"}
        await self._send(message)

    async def refuse(self, status: int, detail: str) -> None:
        if self.status:
            return
        self.status, is_unread = status, self._awaits_body
        body = json.dumps({"detail": detail[:_LONGEST_DETAIL]}, ensure_ascii=False).encode(errors="replace") + b"\n"
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        headers += [(b"retry-after", b"1")] * (status == 503) + [(b"connection", b"close")] * is_unread
        await self._send({"type": "http.response.start", "status": status, "headers": headers})
        await self._send({"type": "http.response.body", "body": body, "more_body": True})
        if is_unread:
            # Many clients read only after they have sent it all. Closing on them would show a reset, not the reason.
            with suppress(TimeoutError):
                async with asyncio.timeout(_LINGER_SECONDS):
                    while (await self._receive()).get("more_body"):
                        pass
        await self._send({"type": "http.response.body"})


@dataclass
class Guard:
    """ASGI middleware. It leaves a POST's body in `scope["body"]`."""

    app: ASGIApp
    queue: Queue
    # Names that the server answers to, besides localhost and addresses. None stands for any.
    host_names: frozenset[str] | None
    access_log: bool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, headers = time.perf_counter(), dict(scope["headers"])
        exchange, failure = _Exchange(self.queue, receive, send), None
        try:
            _check_sender(scope["method"], headers, self.host_names)
            if scope["method"] == "POST":
                scope["body"] = await exchange.accept(int(headers.get(b"content-length", 0)))
            await self.app(scope, receive, exchange.send)
        except Refusal as refusal:
            failure = refusal.status, refusal.detail
        except asyncio.CancelledError:  # a second Ctrl-C
            failure = 503, "the server is stopping"
        except Exception as error:
            # An error's message may quote the text. Its type and its lines of code cannot.
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.error("A request failed with %s, at:\n%s", type(error).__name__, frames.rstrip())
            failure = 500, "the server failed on this request; its log says where"
        finally:
            exchange.leave()
        if failure:
            await exchange.refuse(*failure)
        if self.access_log:
            route = getattr(scope.get("route"), "path", "-")  # never the path as sent
            milliseconds = 1000 * (time.perf_counter() - started)
            log.info("%s %d, %d bytes in, %.1f ms", route, exchange.status, len(scope.get("body", b"")), milliseconds)
