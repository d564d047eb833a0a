"""The store is the outbox: this publishes whatever is stored and not yet finished."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import func, select

from sessionlens_common import metrics
from sessionlens_common.audio import RATE
from sessionlens_common.bus import Bus
from sessionlens_common.catalog import Catalog
from sessionlens_common.errors import Unavailable
from sessionlens_common.events import LANES, RECORDED, Lane, TurnEvent, topic
from sessionlens_common.settings import Settings
from sessionlens_common.store import Store, outbox, recording
from sessionlens_common.store.tables import flag, pending, sound

LEASE_SECONDS = 5.0
LIVE_WINDOW = 2048
LIVE_FOR_SECONDS = 15.0  # bulk work gives way for this long after a live turn
PAUSE_BESIDE_LIVE = 0.25

log = logging.getLogger(__name__)


class Sweep:
    """Every gateway runs one, and the one that holds the lease does the work."""

    def __init__(self, settings: Settings, store: Store, bus: Bus, catalog: Catalog) -> None:
        self._settings, self._store, self._bus, self._catalog = settings, store, bus, catalog
        self._name = recording.new_id()
        self.leading = False
        self._live_until = 0.0
        self._room = asyncio.Event()
        self._sending: set[asyncio.Task[None]] = set()

    def dispatch(self, events: Sequence[TurnEvent]) -> None:
        """Publish live turns now, without making the sender wait for the broker."""
        self.notice("live" if events else "bulk")
        if events:
            task = asyncio.create_task(self._publish_or_leave(events))
            self._sending.add(task)
            task.add_done_callback(self._sending.discard)

    def notice(self, lane: Lane) -> None:
        if lane == "live":
            self._live_until = time.monotonic() + LIVE_FOR_SECONDS
        else:
            self._room.set()

    async def tend(self) -> None:
        """Once a second: renew the lease, and send overdue live turns again."""
        try:
            self.leading = await asyncio.to_thread(self._keep_house)
        except Unavailable:
            self.leading = False
            raise
        if self.leading:
            await self._send("live", LIVE_WINDOW)

    async def feed(self) -> None:
        """Let more bulk turns out, as soon as earlier ones have finished."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._room.wait(), 0.5)
        self._room.clear()
        if not self.leading:
            return
        if time.monotonic() < self._live_until:
            await self._send("bulk", self._settings.bulk_beside_live)
            await asyncio.sleep(PAUSE_BESIDE_LIVE)
        else:
            await self._send("bulk", self._settings.bulk_in_flight)

    def measure(self) -> None:
        queues = select(pending.c.lane, func.count(), func.min(pending.c.queued_at))
        with self._store.read() as db:
            waiting = {lane: rest for lane, *rest in db.execute(queues.group_by(pending.c.lane))}
            raised = db.scalar(select(func.min(flag.c.raised_at)).where(flag.c.closed_at.is_(None)))
            behind = func.sum(sound.c.seconds - sound.c.cursor / RATE)
            unheard = select(sound.c.live, behind).where(sound.c.state == "transcribing")
            backlog = {row[0]: row[1] for row in db.execute(unheard.group_by(sound.c.live))}
        now = self._store.now()
        for lane in LANES:
            metrics.AUDIO_BACKLOG.labels(lane).set(max(0, backlog.get(lane == "live", 0)))
            count, oldest = waiting.get(lane, (0, now))
            metrics.PENDING.labels(lane).set(count)
            metrics.OLDEST_PENDING.labels(lane).set(now - oldest)
        metrics.OLDEST_FLAG.set(now - (raised or now))

    def _keep_house(self) -> bool:
        now, catalog = self._store.now(), self._catalog
        with self._store.write() as db:
            if not outbox.hold_lease(db, "sweep", self._name, now, LEASE_SECONDS):
                return False
            outbox.switch_finished(db)
            for sid in outbox.stranded(
                db, list(catalog.bundles), now - self._settings.resend_seconds
            ):
                log.warning("session %s lost its bundle, and moves to the current one", sid)
                recording.reanalyse(db, recording.lock(db, sid), catalog.current.version, now)
        return True

    async def _send(self, lane: Lane, window: int) -> None:
        events = await asyncio.to_thread(self._claim, lane, window)
        if events:
            await self._bus.publish(topic(RECORDED, lane), events)

    def _claim(self, lane: Lane, window: int) -> list[TurnEvent]:
        now = self._store.now()
        with self._store.read() as db:
            overdue = now - self._settings.resend_seconds
            events, again = outbox.due(db, lane, self._catalog.bundles, window, overdue)
        if events:
            with self._store.write() as db:
                outbox.mark_sent(db, events, now)
        metrics.RESENT.labels(lane).inc(again)
        return events

    async def _publish_or_leave(self, events: Sequence[TurnEvent]) -> None:
        with suppress(Unavailable):  # they are stored, and will be found overdue
            await self._bus.publish(RECORDED, events)
