"""Tells each WebSocket when its session may have changed."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from sessionlens_common import metrics
from sessionlens_common.events import TurnEvent
from sessionlens_common.store import Store
from sessionlens_common.store.reading import HEADER
from sessionlens_common.store.recording import SessionRow
from sessionlens_common.store.tables import session


@dataclass(eq=False)
class Watch:
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    seen: SessionRow | None = None


class Hub:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._watches: dict[str, set[Watch]] = defaultdict(set)

    @contextmanager
    def watch(self, sid: str) -> Iterator[Watch]:
        watch = Watch()
        self._watches[sid].add(watch)
        try:
            with metrics.FOLLOWERS.track_inprogress():
                yield watch
        finally:
            self._watches[sid].discard(watch)
            if not self._watches[sid]:
                del self._watches[sid]

    def wake(self, events: Sequence[TurnEvent]) -> None:
        for event in events:
            for watch in self._watches.get(event.session, ()):
                watch.changed.set()

    async def poll(self) -> None:
        """Catches what no event announces: a lost one, or a flag while the recommender is down."""
        if not self._watches:
            return
        for head in await asyncio.to_thread(self._headers, list(self._watches)):
            for watch in self._watches.get(head.id, ()):
                if head != watch.seen or head.finished < head.length:
                    watch.changed.set()

    def _headers(self, ids: list[str]) -> Sequence[SessionRow]:
        with self._store.read() as db:
            return db.execute(HEADER.where(session.c.id.in_(ids))).all()
