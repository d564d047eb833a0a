"""The asr-diarize service: it leases jobs from the store, and runs each in a thread.

It is in no consumer group, so a long job cannot stall one. Live streams have workers of their own,
so a recording never stands in front of them.
"""

import asyncio
import os
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING

from sessionlens_common import metrics
from sessionlens_common.audio import TRANSCRIBER
from sessionlens_common.bus import Bus
from sessionlens_common.errors import Unavailable
from sessionlens_common.events import LANES, RECORDED, TurnEvent
from sessionlens_common.retry import repeat
from sessionlens_common.settings import Settings
from sessionlens_common.store import Store, audio
from sessionlens_common.store.recording import Reach, new_id

if TYPE_CHECKING:
    from sessionlens_asr.ear import Ear

MOST_STREAMS = 64


class Worker:
    def __init__(
        self, settings: Settings, store: Store, bus: Bus, reaches: Mapping[str, Reach]
    ) -> None:
        # Live sessions and a recording run side by side, so neither takes every core.
        threads = settings.speech_threads or max(1, min(4, (os.cpu_count() or 1) // 2))
        self._settings = settings.model_copy(update={"speech_threads": threads})
        self._store, self._bus, self._reaches = store, bus, reaches
        self._threads = ThreadPoolExecutor(MOST_STREAMS + 1)
        self._stopping, self._loading = threading.Event(), threading.Lock()
        self._ear: Ear | None = None
        self._jobs: dict[str, tuple[bool, asyncio.Future[None]]] = {}
        self._chores: list[asyncio.Task[None]] = []
        for lane in LANES:
            metrics.AUDIO_SECONDS.labels(lane)

    def ear(self) -> Ear:
        """Loaded on first use, so that a laptop with no recordings pays nothing for it."""
        from sessionlens_asr.ear import Ear

        with self._loading:
            self._ear = self._ear or Ear(self._settings, self._settings.live_workers + 1)
        return self._ear

    async def start(self) -> None:
        self._chores = [
            asyncio.create_task(repeat(TRANSCRIBER, chore, pause))
            for chore, pause in ((self._take, 0.25), (self._renew, audio.LEASE_SECONDS / 4))
        ]

    async def stop(self) -> None:
        """Hand the jobs back at once. Their next worker starts from the last checkpoint."""
        self._stopping.set()
        for chore in self._chores:
            chore.cancel()
        await asyncio.gather(*self._chores, return_exceptions=True)
        with suppress(Unavailable):
            await asyncio.to_thread(self._extend, list(self._jobs), 0)
        await asyncio.to_thread(self._threads.shutdown)

    async def _take(self) -> None:
        self._jobs = {holder: job for holder, job in self._jobs.items() if not job[1].done()}
        streams = sum(live for live, _ in self._jobs.values())
        for live, room in ((True, streams < MOST_STREAMS), (False, len(self._jobs) == streams)):
            holder = new_id()
            if room and (sid := await asyncio.to_thread(self._claim, live, holder)):
                loop = asyncio.get_running_loop()
                running = loop.run_in_executor(self._threads, self._run, loop, sid, holder)
                self._jobs[holder] = live, running
        if streams:
            await asyncio.sleep(min(2, streams / 10))  # a less busy replica gets the next one

    def _claim(self, live: bool, holder: str) -> str | None:
        with self._store.read() as db:  # one statement, which commits by itself
            return audio.claim(db, live, holder, self._store.now())

    def _run(self, loop: asyncio.AbstractEventLoop, sid: str, holder: str) -> None:
        from sessionlens_asr.jobs import Job

        def dispatch(events: Sequence[TurnEvent]) -> None:
            if events:  # if this fails, they are stored, and the gateway's sweep sends them
                asyncio.run_coroutine_threadsafe(self._bus.publish(RECORDED, events), loop)

        Job(self._store, self.ear, self._reaches, dispatch, self._stopping, sid, holder).run()

    async def _renew(self) -> None:
        holders = [holder for holder, (_, running) in self._jobs.items() if not running.done()]
        await asyncio.to_thread(self._extend, holders, self._store.now() + audio.LEASE_SECONDS)

    def _extend(self, holders: list[str], until: float) -> None:
        if holders:
            with self._store.write_each() as db:
                audio.renew(db, holders, until)
