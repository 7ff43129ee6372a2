"""Tagging off the event loop. Requests that wait together are tagged together, which costs less than one by one."""

import asyncio
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

from ner_mtl._internal.streaming import groups
from ner_mtl.integrations.http.limits import Refusal
from ner_mtl.runtime.results import Doc
from ner_mtl.runtime.tagger import Tagger

# Sentences, articles and books each have a thread, so that none waits behind a much larger request.
_LANE_CHARACTERS = 2_000, 50_000
_CHARACTERS_AT_ONCE = 20_000


class Order(NamedTuple):
    texts: list[str]
    tasks: tuple[str, ...] | None
    threshold: float | None
    write: Callable[[Iterator[Doc]], bytes]

    def characters(self) -> int:
        return sum(map(len, self.texts)) + len(self.texts)


Outcome = bytes | Exception
Ticket = asyncio.Future[Outcome]


def _fulfil(tagger: Tagger, orders: list[Order]) -> list[Outcome]:
    """Orders with the same tasks and threshold. After a failure each is tried alone, so only the guilty one fails."""
    try:
        docs = tagger.pipe([text for order in orders for text in order.texts], orders[0].tasks, orders[0].threshold)
        return [order.write(islice(docs, len(order.texts))) for order in orders]
    except Exception as error:
        return [error] if len(orders) == 1 else [_fulfil(tagger, [order])[0] for order in orders]


class _Lane:
    def __init__(self, tagger: Tagger) -> None:
        self._tagger, self._thread = tagger, ThreadPoolExecutor(1)
        self._waiting: dict[Ticket, Order] = {}
        self._worker: asyncio.Task[None] | None = None

    async def outcome(self, order: Order, client_left: Callable[[], Awaitable[object]] | None) -> Outcome:
        ticket = asyncio.get_running_loop().create_future()
        self._waiting[ticket] = order
        if not self._worker or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        if client_left:
            left = asyncio.ensure_future(client_left())
            await asyncio.wait([ticket, left], return_when=asyncio.FIRST_COMPLETED)
            left.cancel()
            if self._waiting.pop(ticket, None):
                return Refusal(499, "the client has left")
        return await ticket

    async def _work(self) -> None:
        while self._waiting:
            alike: dict[object, dict[Ticket, Order]] = defaultdict(dict)
            for ticket in next(groups(self._waiting, lambda key: self._waiting[key].characters(), _CHARACTERS_AT_ONCE)):
                order = self._waiting.pop(ticket)
                alike[order.tasks, order.threshold][ticket] = order
            for orders in alike.values():
                outcomes = await asyncio.wrap_future(self._thread.submit(_fulfil, self._tagger, [*orders.values()]))
                for ticket, outcome in zip(orders, outcomes, strict=True):
                    if not ticket.cancelled():
                        ticket.set_result(outcome)


class Lanes:
    def __init__(self, tagger: Tagger) -> None:
        self._lanes = [_Lane(tagger) for _ in range(len(_LANE_CHARACTERS) + 1)]

    async def answer(self, order: Order, client_left: Callable[[], Awaitable[object]]) -> bytes:
        """An order that still waits when its client leaves is dropped, unless it is too small to be worth watching."""
        number = bisect_left(_LANE_CHARACTERS, order.characters())
        outcome = await self._lanes[number].outcome(order, client_left if number else None)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome
