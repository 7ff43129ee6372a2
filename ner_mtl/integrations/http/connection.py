"""The bounds that no setting of uvicorn gives: on a request's headers, and on a client that does not read.

Its keep-alive timer starts only after an answer, and any byte stops it. Its h11 protocol bounds only the headers' size.
"""

import asyncio
import re

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_MOST_HEADER_BYTES = 1 << 16
_without_offer = re.compile(rb"(?i)\r\nupgrade: *h2c(?=\r\n|\Z)").sub


class Connection(HttpToolsProtocol):
    """A client has `timeout_keep_alive` for its headers, and as long to read an answer."""

    _header_bytes, _awaits_headers = 0, True
    _headers_due: asyncio.TimerHandle | None = None
    _reading_due: asyncio.TimerHandle | None = None

    def _expect_headers(self) -> None:
        if self._headers_due:
            self._headers_due.cancel()
        self._headers_due = self.loop.call_later(self.timeout_keep_alive, self._drop_if_idle)

    def _drop_if_idle(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self.transport.abort()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_headers()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        for timer in filter(None, (self._headers_due, self._reading_due)):
            timer.cancel()

    def data_received(self, data: bytes | memoryview) -> None:
        data = bytes(data)
        if self._awaits_headers and b"h2c" in data:
            # Java's HttpClient and `curl --http2` offer HTTP/2, and httptools would then drop their body.
            headers, gap, body = data.partition(b"\r\n\r\n")
            data = _without_offer(b"", headers) + gap + body
        self._header_bytes += len(data)
        super().data_received(data)
        if self._header_bytes > _MOST_HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response("The headers are too large.")

    def on_headers_complete(self) -> None:
        self._header_bytes, self._awaits_headers = 0, False
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._awaits_headers = True
        super().on_message_complete()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._expect_headers()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._reading_due = self.loop.call_later(self.timeout_keep_alive, self.transport.abort)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._reading_due:
            self._reading_due.cancel()
