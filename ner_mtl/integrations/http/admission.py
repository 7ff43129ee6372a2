"""The bounds on what a worker holds: a body's size and time, and the queue's requests and bytes."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from starlette.types import Receive

from ner_mtl.integrations.http.refusal import Refusal
from ner_mtl.integrations.http.settings import Limits

# A body or an answer up to this size is bounded by the count of requests alone, so large ones cannot crowd it out.
SMALL_BYTES = 1 << 16
_LARGEST_BODIES_HELD = 32
_BUSY = 503, "the queue is full; try again"


class Queue:
    def __init__(self, limits: Limits) -> None:
        self.limits, self.requests = limits, 0
        self.free_bytes = _LARGEST_BODIES_HELD * limits.max_body

    @contextmanager
    def place(self) -> Iterator["Place"]:
        place = Place(self)
        try:
            yield place
        finally:
            self.requests -= place.is_accepted
            self.free_bytes += place.held_bytes


class Place:
    """One request's share. Bytes count as they arrive, and the request once it is whole: a promise takes no room."""

    def __init__(self, queue: Queue) -> None:
        self._queue, self.held_bytes = queue, 0
        self.awaits_body, self.is_accepted = True, False

    def _hold(self, size: int) -> None:
        self._queue.free_bytes -= size - self.held_bytes
        self.held_bytes = size

    def _check_size(self, size: int) -> None:
        if size > (most := self._queue.limits.max_body):
            raise Refusal(413, f"the body is over the limit of {most} bytes")

    async def accept(self, receive: Receive, declared_size: int) -> bytes:
        """Read the body, and join the queue."""
        queue, body = self._queue, bytearray()
        self._check_size(declared_size)
        try:
            async with asyncio.timeout(queue.limits.timeout):
                while self.awaits_body:
                    if (message := await receive())["type"] == "http.disconnect":
                        raise Refusal(499, "the client has left")
                    body += message.get("body", b"")
                    self.awaits_body = message.get("more_body", False)
                    self._check_size(len(body))
                    if len(body) > SMALL_BYTES:
                        if len(body) - self.held_bytes > queue.free_bytes:
                            raise Refusal(*_BUSY)
                        self._hold(len(body))
        except TimeoutError:
            raise Refusal(408, f"the body did not arrive in {queue.limits.timeout:g} seconds") from None
        if queue.requests >= queue.limits.max_queue:
            raise Refusal(*_BUSY)
        queue.requests, self.is_accepted = queue.requests + 1, True
        return bytes(body)

    def hold_answer(self, size: int) -> None:
        """One answer may overdraw the queue. Until its client has read it, there is no room for another."""
        if self._queue.free_bytes < 0:
            raise Refusal(*_BUSY)
        self._hold(self.held_bytes + size)
