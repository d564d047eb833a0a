"""The embedded bus. What it loses in a crash, the sweep sends again from the store."""

import asyncio
import logging
from collections import Counter, deque
from collections.abc import Sequence

from sessionlens_common.bus import DRAIN_SECONDS, Subscription
from sessionlens_common.events import DeadLetter, TurnEvent

log = logging.getLogger(__name__)
Queue = asyncio.Queue[tuple[str, TurnEvent]]


class MemoryBus:
    def __init__(self, workers: int = 1) -> None:
        self.dead: deque[DeadLetter] = deque(maxlen=1000)
        self._workers = workers
        self._queues: list[tuple[Subscription, Queue]] = []
        self._waiting: Counter[tuple[str, str]] = Counter()
        self._consumers: list[asyncio.Task[None]] = []
        self._in_hand: set[asyncio.Task[None]] = set()

    def subscribe(self, subscription: Subscription) -> None:
        self._queues.append((subscription, asyncio.Queue()))

    async def start(self) -> None:
        self._consumers = [
            asyncio.create_task(self._consume(subscription, queue))
            for subscription, queue in self._queues
            for _ in range(self._workers)
        ]

    async def stop(self) -> None:
        for consumer in self._consumers:
            consumer.cancel()
        if self._in_hand:
            await asyncio.wait(self._in_hand, timeout=DRAIN_SECONDS)
        for task in self._in_hand:
            task.cancel()
        await asyncio.gather(*self._consumers, *self._in_hand, return_exceptions=True)

    async def publish(self, topic: str, events: Sequence[TurnEvent]) -> None:
        for subscription, queue in self._queues:
            if topic in subscription.topics:
                self._waiting[subscription.service, topic] += len(events)
                for event in events:
                    queue.put_nowait((topic, event))

    async def bury(self, letters: Sequence[DeadLetter]) -> None:
        self.dead.extend(letters)

    async def check(self) -> None:
        """Queues in this process cannot be down."""

    async def lag(self) -> dict[tuple[str, str], int]:
        return dict(self._waiting)

    async def idle(self) -> None:
        """Wait until every event, and all that followed from it, has been handled."""
        while self._in_hand or self._waiting.total():
            for _, queue in self._queues:
                await queue.join()
            await asyncio.sleep(0)

    async def _consume(self, subscription: Subscription, queue: Queue) -> None:
        while True:
            batch = [await queue.get()]
            batch += [queue.get_nowait() for _ in range(min(queue.qsize(), subscription.batch - 1))]
            self._waiting.subtract((subscription.service, topic) for topic, _ in batch)
            handling = self._handle(subscription, [event for _, event in batch])
            self._in_hand.add(task := asyncio.create_task(handling))
            await asyncio.shield(task)  # `stop` cancels this loop, and waits for the task
            self._in_hand.discard(task)
            for _ in batch:
                queue.task_done()

    @staticmethod
    async def _handle(subscription: Subscription, events: list[TurnEvent]) -> None:
        try:
            await subscription.handle(events)
        except Exception:
            log.exception("%s dropped a batch", subscription.service)
