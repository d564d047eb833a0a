"""What every analysing service does with a batch: read, compute, commit, publish."""

import asyncio
import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from pydantic import BaseModel

from sessionlens_common import metrics
from sessionlens_common.analyser import Analyser, Spoken, Window
from sessionlens_common.bundle import Bundle
from sessionlens_common.bus import Bus, Subscription
from sessionlens_common.catalog import Catalog
from sessionlens_common.errors import Unavailable
from sessionlens_common.events import LANES, RECORDED, DeadLetter, Lane, Step, TurnEvent, topic
from sessionlens_common.retry import persevere
from sessionlens_common.store import Store, work
from sessionlens_common.store.work import Outcome, StoredTurn

log = logging.getLogger(__name__)


@dataclass
class Batch:
    """What a handler has to say once its results are committed."""

    announce: list[TurnEvent] = field(default_factory=list)
    made: list[Outcome] = field(default_factory=list)
    dead: list[DeadLetter] = field(default_factory=list)


class Handler:
    """Runs an analyser as a service. It holds no state, so a redelivery changes nothing.

    The analyser is given the words of a turn's neighbours, and the turn's outputs from `needs`.
    """

    def __init__(
        self, step: Step, load: Callable[[Bundle], Analyser], needs: Sequence[Step] = ()
    ) -> None:
        self.step = step
        self.needs = tuple(needs)
        self.consumes = [need.announces for need in needs] or [RECORDED]
        self._load = load
        self._loading = threading.Lock()
        self._analysers: dict[str, Analyser] = {}

    def analyser(self, bundle: Bundle) -> Analyser:
        with self._loading:
            if bundle.version not in self._analysers:
                self._analysers[bundle.version] = self._load(bundle)
        return self._analysers[bundle.version]

    def subscribe(self, bus: Bus, store: Store, catalog: Catalog) -> None:
        for bundle in catalog.bundles.values():
            self.analyser(bundle)  # a bundle that cannot load stops the start, not a session
            metrics.MODEL.labels(self.step.service, bundle.version).set(1)
        # An alert on a counter's rise needs to have seen it at zero.
        metrics.RETRIES.labels(self.step.service)
        metrics.DEAD_LETTERS.labels(self.step.service)
        for lane in LANES:
            topics = [topic(name, lane) for name in self.consumes]
            handle = partial(self._handle, bus, store, catalog, lane)
            bus.subscribe(Subscription(self.step.service, topics, handle, lane=lane))

    def process(self, store: Store, bundle: Bundle, events: Sequence[TurnEvent]) -> Batch:
        """Make and commit the results that these events call for. Runs in a worker thread."""
        analyser = self.analyser(bundle)
        spans = work.spans_around(events, analyser.before, analyser.after)
        with store.read() as db:
            excerpts = work.read(db, bundle.version, spans, (*self.needs, self.step))

        batch, jobs = Batch(), []
        for event in {(e.session, e.index, e.revision): e for e in events}.values():
            excerpt = excerpts.get(event.session)
            stored = excerpt.turns.get(event.index) if excerpt else None
            if not excerpt or not stored or stored.revision != event.revision:
                continue  # deleted, or revised: the new revision has an event of its own
            if not stored.settled.issuperset(self.needs):
                continue
            batch.announce.append(event)  # even if done before: that announcement may be lost
            if self.step not in stored.settled:
                jobs.append(
                    (event, stored, excerpt.window(event.index, analyser.before, analyser.after))
                )
        self.compute(analyser, jobs, batch)
        self.commit(store, batch.made)
        return batch

    def compute(
        self, analyser: Analyser, jobs: Sequence[tuple[TurnEvent, StoredTurn, Window]], batch: Batch
    ) -> None:
        """Add an outcome for each job. A turn that fails takes no other turn with it."""
        able = []
        for event, stored, window in jobs:
            if any(stored.failed(need) for need in self.needs):
                batch.made.append(Outcome(event, stored, None))
            else:
                able.append((event, stored, window))
        outputs = self._try(analyser, [window for _, _, window in able])
        for n, (event, stored, window) in enumerate(able):
            alone = [outputs[n]] if isinstance(outputs, list) else self._isolate(analyser, window)
            if isinstance(alone, list):
                batch.made.append(Outcome(event, stored, alone[0]))
            else:
                batch.made.append(Outcome(event, stored, None))
                batch.dead.append(self._give_up(event, alone))

    def commit(self, store: Store, outcomes: Sequence[Outcome]) -> None:
        if outcomes:
            with store.write_each() as db:
                work.save(db, self.step, outcomes, store.now())

    async def _handle(
        self, bus: Bus, store: Store, catalog: Catalog, lane: Lane, events: Sequence[TurnEvent]
    ) -> None:
        service = self.step.service
        with metrics.HANDLER_SECONDS.labels(service, lane).time():
            for version in {event.bundle for event in events}:
                if version not in catalog.bundles:
                    # Waiting here would hold up other sessions; the sweep sends these again.
                    log.warning("%s lacks the bundle %s", service, version)
                    continue
                pinned = [event for event in events if event.bundle == version]
                await self._settle(bus, store, catalog.bundles[version], lane, pinned)

    async def _settle(
        self, bus: Bus, store: Store, bundle: Bundle, lane: Lane, events: Sequence[TurnEvent]
    ) -> None:
        service = self.step.service
        try:
            # In a thread: a blocked event loop would miss Kafka's heartbeats.
            batch = await persevere(
                service, lambda: asyncio.to_thread(self.process, store, bundle, events)
            )
        except Exception as error:
            if len(events) > 1:
                for event in events:
                    await self._settle(bus, store, bundle, lane, [event])
                return
            batch = Batch(dead=[self._give_up(events[0], error)])

        now, latency = store.now(), metrics.LATENCY_SECONDS.labels(service, lane)
        for outcome in batch.made:
            latency.observe(max(0, now - outcome.event.time))
        metrics.TURNS.labels(service, lane).inc(len(batch.made))
        if batch.dead:
            metrics.DEAD_LETTERS.labels(service).inc(len(batch.dead))
            await persevere(service, lambda: bus.bury(batch.dead))
        if batch.announce:
            name = topic(self.step.announces, lane)
            await persevere(service, lambda: bus.publish(name, batch.announce))

    def _isolate(self, analyser: Analyser, window: Window) -> list[BaseModel] | Exception:
        """Try one turn and, if it fails, again without any neighbour that fails by itself."""
        outcome = self._try(analyser, [window])
        if isinstance(outcome, list) or self.needs:
            return outcome

        def sound(turns: Sequence[Spoken]) -> list[Spoken]:
            alone = ((t, self._try(analyser, [Window(window.setting, (), t, ())])) for t in turns)
            return [turn for turn, tried in alone if isinstance(tried, list)]

        trimmed = replace(window, before=sound(window.before), after=sound(window.after))
        return self._try(analyser, [trimmed])

    @staticmethod
    def _try(analyser: Analyser, windows: Sequence[Window]) -> list[BaseModel] | Exception:
        try:
            return list(analyser.analyse(windows)) if windows else []
        except Unavailable:
            raise
        except Exception as error:
            return error

    def _give_up(self, event: TurnEvent, error: Exception) -> DeadLetter:
        service = self.step.service
        log.error(
            "%s gave up on turn %d of %s", service, event.index, event.session, exc_info=error
        )
        return DeadLetter(service=service, error=type(error).__name__, event=event)
