"""What each request passes through: the checks before it, the answer to its failure, and a log without its text."""

import asyncio
import json
import logging
import time
import traceback
from contextlib import suppress

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ner_mtl.integrations.http.admission import SMALL_BYTES, Place, Queue
from ner_mtl.integrations.http.hosts import check_sender
from ner_mtl.integrations.http.refusal import Refusal
from ner_mtl.integrations.http.settings import Settings

log = logging.getLogger(__name__)

_LINGER_SECONDS = 2
_LONGEST_DETAIL = 1000


class _Exchange:
    """One request and its answer."""

    def __init__(self, receive: Receive, send: Send, place: Place) -> None:
        self._receive, self._send, self._place = receive, send, place
        self.status, self._is_large = 0, False

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            size = int(dict(message["headers"]).get(b"content-length", 0))
            if size > SMALL_BYTES:
                self._place.hold_answer(size)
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
        self.status, is_unread = status, self._place.awaits_body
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


class Guard:
    """ASGI middleware. It leaves a POST's body in `scope["body"]`."""

    def __init__(self, app: ASGIApp, settings: Settings, queue: Queue) -> None:
        self._app, self._settings, self._queue = app, settings, queue

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, headers = time.perf_counter(), dict(scope["headers"])
        with self._queue.place() as place:
            exchange, failure = _Exchange(receive, send, place), None
            try:
                check_sender(scope["method"], headers, self._settings.host_names)
                if scope["method"] == "POST":
                    scope["body"] = await place.accept(receive, int(headers.get(b"content-length", 0)))
                await self._app(scope, receive, exchange.send)
            except Refusal as refusal:
                failure = refusal.status, refusal.detail
            except asyncio.CancelledError:  # a second Ctrl-C
                failure = 503, "the server is stopping"
            except Exception as error:
                # An error's message may quote the text. Its type and its lines of code cannot.
                frames = "".join(traceback.format_tb(error.__traceback__))
                log.error("A request failed with %s, at:\n%s", type(error).__name__, frames.rstrip())
                failure = 500, "the server failed on this request; its log says where"
        if failure:
            await exchange.refuse(*failure)
        if self._settings.access_log:
            route = getattr(scope.get("route"), "path", "-")  # never the path as sent
            milliseconds = 1000 * (time.perf_counter() - started)
            log.info("%s %d, %d bytes in, %.1f ms", route, exchange.status, len(scope.get("body", b"")), milliseconds)
