"""Carries events between services: asyncio queues when embedded, Kafka in a clinic."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from sessionlens_common.events import DeadLetter, Lane, TurnEvent


@dataclass(frozen=True)
class Subscription:
    """Replicas of a service share its events, unless `broadcast` gives each of them every one."""

    service: str
    topics: Sequence[str]
    handle: Callable[[Sequence[TurnEvent]], Awaitable[None]]
    batch: int = 64
    broadcast: bool = False
    lane: Lane = "live"


class Bus(Protocol):
    """Delivers at least once and in any order. A broker that is down raises `Unavailable`."""

    def subscribe(self, subscription: Subscription) -> None:
        """Call before `start`."""

    async def start(self) -> None: ...

    async def stop(self) -> None:
        """Let the batches in hand finish, and take no more."""

    async def publish(self, topic: str, events: Sequence[TurnEvent]) -> None: ...

    async def bury(self, letters: Sequence[DeadLetter]) -> None: ...

    async def check(self) -> None:
        """Raise `Unavailable` unless events can flow."""

    async def lag(self) -> dict[tuple[str, str], int]:
        """Events waiting, by service and topic."""


DRAIN_SECONDS = 15.0
