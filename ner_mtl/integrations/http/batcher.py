"""Tagging off the event loop. Requests that wait together are tagged together, which costs less than one by one."""

import asyncio
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice

from ner_mtl._internal.cancellation import checkpoint
from ner_mtl._internal.streaming import groups
from ner_mtl.integrations.http.limits import Refusal
from ner_mtl.runtime.results import Doc
from ner_mtl.runtime.tagger import Tagger

# The bounds between sentences, articles and books.
_LANE_CHARACTERS = 2_000, 50_000
_CHARACTERS_AT_ONCE = 20_000
_LEFT = 499, "the client has left"

Outcome = bytes | Exception


@dataclass(eq=False)
class Order:
    texts: list[str]
    tasks: tuple[str, ...] | None
    threshold: float | None
    normal: bool
    write: Callable[[Iterator[Doc]], bytes]
    outcome: asyncio.Future[Outcome] = field(default_factory=asyncio.Future)

    def characters(self) -> int:
        return sum(map(len, self.texts)) + len(self.texts)

    def settle(self, outcome: Outcome) -> None:
        if not self.outcome.done():
            self.outcome.set_result(outcome)


def _fulfil(tagger: Tagger, orders: list[Order]) -> list[Outcome]:
    """Orders with the same tasks and threshold. After a failure each is tried alone, so only the guilty one fails."""

    def check_wanted() -> None:
        if any(order.outcome.done() for order in orders):
            raise Refusal(*_LEFT)

    checkpoint.set(check_wanted)
    try:
        docs = tagger.pipe([text for order in orders for text in order.texts], orders[0].tasks, orders[0].threshold)
        return [order.write(islice(docs, len(order.texts))) for order in orders]
    except Exception as error:
        return [error] if len(orders) == 1 else [_fulfil(tagger, [order])[0] for order in orders]


class _Lane:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._waiting: dict[Order, None] = {}
        self._worker: asyncio.Task[None] | None = None

    async def outcome(self, tagger: Tagger, order: Order) -> Outcome:
        self._waiting[order] = None
        if not self._worker or self._worker.done():
            self._worker = asyncio.create_task(self._work(tagger))
        try:
            return await order.outcome
        finally:
            self._waiting.pop(order, None)

    async def _work(self, tagger: Tagger) -> None:
        while self._waiting:
            alike: dict[object, list[Order]] = defaultdict(list)
            for order in next(groups(self._waiting, Order.characters, _CHARACTERS_AT_ONCE)):
                del self._waiting[order]
                alike[order.tasks, order.threshold].append(order)
            for orders in alike.values():
                outcomes = await asyncio.wrap_future(self._thread.submit(_fulfil, tagger, orders))
                for order, outcome in zip(orders, outcomes, strict=True):
                    order.settle(outcome)


class Lanes:
    """Each size and kind of request has a thread, so that none waits behind a much costlier one."""

    def __init__(self, tagger: Tagger) -> None:
        self._tagger = tagger
        self._lanes: dict[object, _Lane] = defaultdict(_Lane)

    async def answer(self, order: Order, client_left: Callable[[], Awaitable[object]]) -> bytes:
        """An order is dropped when its client leaves, unless it is too small to be worth watching."""
        size, has_candidates = bisect_left(_LANE_CHARACTERS, order.characters()), order.threshold is not None
        if size or has_candidates:
            left = asyncio.ensure_future(client_left())
            left.add_done_callback(lambda _: order.settle(Refusal(*_LEFT)))
            order.outcome.add_done_callback(lambda _: left.cancel())
        outcome = await self._lanes[size, has_candidates, order.normal].outcome(self._tagger, order)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome
