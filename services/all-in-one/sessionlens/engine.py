"""Analysis without a server: the services' handlers, on queues and a database held in memory."""

import asyncio
import os
import threading
import time
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from typing import Any, Self

from sqlalchemy import delete

from sessionlens import wiring
from sessionlens_common.bundle import Bundle
from sessionlens_common.bus import Subscription
from sessionlens_common.bus.memory import MemoryBus
from sessionlens_common.catalog import Catalog
from sessionlens_common.errors import UserError
from sessionlens_common.events import ADVISING, RECORDED, TurnEvent
from sessionlens_common.onnx import OnnxBackend
from sessionlens_common.results import SessionResult
from sessionlens_common.settings import Settings
from sessionlens_common.store import Store, reading, recording, tables, upsert
from sessionlens_common.summary import summarise
from sessionlens_common.transcript import Transcript

_GROUP_TURNS = 256  # for each core
_LONGEST_GATHER = 1.0


class Engine:
    """Its event loop has a thread of its own, so it also works inside a notebook's loop."""

    def __init__(self, bundle: Bundle, progress: Callable[[int, int], None] | None = None) -> None:
        self._bundle = bundle
        self._store = Store.in_memory()
        self._workers, self._done, self._total = min(8, os.cpu_count() or 1), 0, 0
        self._bus = MemoryBus(self._workers)
        for handler in wiring.handlers(OnnxBackend(), Settings.load().suggestions):
            handler.subscribe(self._bus, self._store, Catalog(bundle))

        async def count(events: Sequence[TurnEvent]) -> None:
            self._done += len(events)
            if progress:
                progress(self._done, self._total)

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

    def analyze_all(
        self, found: Iterable[Transcript | UserError]
    ) -> Iterator[SessionResult | UserError]:
        """In order. Short sessions are analysed several at a time, so that every core has work."""
        group: list[Transcript] = []
        began = time.monotonic()
        for each in found:
            if isinstance(each, Transcript):
                if each.client is not None and each.client in {other.client for other in group}:
                    yield from self._analyze(group)  # or one's flag would hold back the other
                    group = []
                group.append(each)
            turns = sum(len(transcript.turns) + 1 for transcript in group)
            slow = time.monotonic() - began > _LONGEST_GATHER  # as recordings are
            if isinstance(each, UserError) or slow or turns >= _GROUP_TURNS * self._workers:
                yield from self._analyze(group)
                group, began = [], time.monotonic()
            if isinstance(each, UserError):
                yield each
        yield from self._analyze(group)

    def _analyze(self, group: Sequence[Transcript]) -> list[SessionResult]:
        """Each session stands alone: nothing of it, not even a flag, reaches another."""
        ids = [self._record(transcript) for transcript in group]
        version, now = self._bundle.version, self._store.now()
        events = [
            TurnEvent(session=sid, index=index, revision=0, bundle=version, time=now)
            for sid, transcript in zip(ids, group, strict=True)
            for index in range(len(transcript.turns))
        ]
        self._done, self._total = 0, len(events)
        self._run(self._drain(events))
        with self._store.write() as db:
            heads = [reading.header(db, sid) for sid in ids]
            analysed = [reading.turns(db, head, 0, head.length) for head in heads]
            db.execute(delete(tables.client))
            db.execute(delete(tables.account))
        return [
            SessionResult(
                **transcript.model_dump(include={"id", "notes", "unreliable"}),
                model_version=version,
                summary=summarise(turns),
                turns=turns,
            )
            for transcript, turns in zip(group, analysed, strict=True)
        ]

    def _record(self, transcript: Transcript) -> str:
        sid, now = recording.new_id(), self._store.now()
        therapist = transcript.therapist
        with self._store.write() as db:
            if therapist is not None:
                known = upsert("sqlite", tables.account).on_conflict_do_nothing()
                db.execute(known, {"name": therapist, "role": "therapist"})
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

    def _run[T](self, work: Coroutine[Any, Any, T]) -> T:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # on Ctrl-C
