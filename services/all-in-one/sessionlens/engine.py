"""Analysis without a server: the services' handlers, on queues and a database held in memory."""

import asyncio
import os
import threading
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, Self, TypeVar

from sqlalchemy import delete

from sessionlens import wiring
from sessionlens_common.bundle import Bundle
from sessionlens_common.bus import Subscription
from sessionlens_common.bus.memory import MemoryBus
from sessionlens_common.catalog import Catalog
from sessionlens_common.events import ADVISING, RECORDED, TurnEvent
from sessionlens_common.onnx import OnnxBackend
from sessionlens_common.results import SessionResult
from sessionlens_common.store import Store, reading, recording, tables
from sessionlens_common.summary import summarise
from sessionlens_common.transcript import Transcript

T = TypeVar("T")


class Engine:
    """Its event loop has a thread of its own, so it also works inside a notebook's loop."""

    def __init__(self, bundle: Bundle, progress: Callable[[int], None] | None = None) -> None:
        self._bundle = bundle
        self._store = Store.in_memory()
        self._bus = MemoryBus(workers=min(8, os.cpu_count() or 1))
        for handler in wiring.handlers(OnnxBackend()):
            handler.subscribe(self._bus, self._store, Catalog(bundle))

        async def count(events: Sequence[TurnEvent]) -> None:
            if progress:
                progress(len(events))

        self._bus.subscribe(Subscription("progress", [ADVISING.announces], count, batch=4096))
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        self._run(self._bus.start())
        return self

    def __exit__(self, *_: object) -> None:
        self._run(self._bus.stop())
        self._run(self._loop.shutdown_default_executor())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._store.engine.dispose()

    def analyze(self, transcript: Transcript) -> SessionResult:
        """Each session stands alone: nothing of it, not even a flag, is kept for the next."""
        sid = self._record(transcript)
        indexes = range(len(transcript.turns))
        version, now = self._bundle.version, self._store.now()
        events = [
            TurnEvent(session=sid, index=i, revision=0, bundle=version, time=now) for i in indexes
        ]
        self._run(self._drain(events))
        with self._store.write() as db:
            turns = reading.turns(db, reading.header(db, sid), 0, len(indexes))
            db.execute(delete(tables.client))
            db.execute(delete(tables.account))
        return SessionResult(
            id=transcript.id,
            model_version=version,
            notes=transcript.notes,
            summary=summarise(turns),
            turns=turns,
        )

    def _record(self, transcript: Transcript) -> str:
        sid, now = recording.new_id(), self._store.now()
        therapist = transcript.therapist
        with self._store.write() as db:
            if therapist is not None:
                db.execute(tables.account.insert(), {"name": therapist, "role": "therapist"})
            db.execute(tables.client.insert(), {"id": sid, "reference": transcript.client})
            db.execute(
                tables.session.insert(),
                {
                    "id": sid,
                    "client_id": sid,
                    "therapist": therapist,
                    "condition": transcript.condition,
                    "lane": "bulk",
                    "created_at": now,
                    "bundle": self._bundle.version,
                },
            )
            recording.append(
                db, recording.lock(db, sid), 0, transcript.turns, recording.Reach(), now
            )
            recording.end(db, sid, now)
        return sid

    async def _drain(self, events: Sequence[TurnEvent]) -> None:
        await self._bus.publish(RECORDED, events)
        await self._bus.idle()

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # on Ctrl-C
