"""The composition root of `sessionlens serve`: the only place that knows which wiring runs."""

import asyncio
import logging
import os
import signal
import socket
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from importlib.util import find_spec

import uvicorn
from starlette.applications import Starlette

from sessionlens import wiring
from sessionlens.models import open_catalog
from sessionlens_common.analyser import Backend
from sessionlens_common.audio import LARGEST_FRAME, TRANSCRIBER
from sessionlens_common.bus import DRAIN_SECONDS, Bus
from sessionlens_common.bus.memory import MemoryBus
from sessionlens_common.catalog import Catalog
from sessionlens_common.errors import Unavailable, UserError
from sessionlens_common.events import TAGGING, topics
from sessionlens_common.handler import Handler
from sessionlens_common.health import Check, health_routes, metrics_route
from sessionlens_common.onnx import OnnxBackend
from sessionlens_common.retry import persevere, repeat
from sessionlens_common.settings import Settings
from sessionlens_common.store import Store, outbox, schema
from sessionlens_common.store.erasure import Ledger
from sessionlens_common.store.recording import Reach

GATEWAY = "gateway"
FIRST_METRICS_PORT = 9400

log = logging.getLogger(__name__)


async def serve(
    service: str | None, settings: Settings, beside: Callable[[], Awaitable[None]] | None = None
) -> None:
    """Run one service on Kafka or, given none, all of them in this process, until a signal.

    `beside` runs once they are up, and its end is theirs.
    """
    stopping = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)

    names = [GATEWAY, *(step.service for step in wiring.steps()), TRANSCRIBER]
    if service is not None and service not in names:
        raise UserError(f"there is no service {service}: choose from {', '.join(names)}, monitor")
    bus = _bus(service, settings)
    store, catalog = settings.open_store(), open_catalog(settings.models, settings.other_models)
    if service is None:
        schema.migrate(store)
        Ledger(settings.data).reconcile(store)  # the file may be an old copy

    async with AsyncExitStack() as stack:
        database: Check = lambda: asyncio.to_thread(schema.require_current, store)  # noqa: E731
        # The gateway stays ready without the broker: it can still store turns.
        checks = [database] if service in (None, GATEWAY) else [database, bus.check]
        backend: Backend = OnnxBackend()
        if settings.triton and service in (None, TAGGING.service):
            from sessionlens_tagger.triton import TritonBackend

            backend = triton = TritonBackend(settings.triton, catalog.bundles.values())
            stack.push_async_callback(triton.close)
            checks.append(triton.check)

        wired = wiring.handlers(backend, settings.suggestions)
        hears = service is not None or find_spec("faster_whisper") is not None
        worker = None
        if settings.audio and hears and service in (None, TRANSCRIBER):
            from sessionlens_asr.worker import Worker

            worker = Worker(settings, store, bus, _reaches(wired, catalog))
            if service:
                worker.ear()  # missing models stop the start, not a session
        for handler in wired:
            if service in (None, handler.step.service):
                handler.subscribe(bus, store, catalog)
        port = settings.metrics_port
        port = FIRST_METRICS_PORT + names.index(service or GATEWAY) if port is None else port
        apps = [
            (Starlette(routes=[*health_routes(checks), metrics_route(bus)]), port, "METRICS_PORT")
        ]
        if service in (None, GATEWAY):
            from sessionlens_gateway.app import create_app

            steps, reaches = [handler.step for handler in wired], _reaches(wired, catalog)
            gateway = create_app(settings, store, bus, catalog, steps, reaches, hears)
            gateway.router.routes.extend(health_routes(checks))
            apps.append((gateway, settings.port, "PORT"))

        async def connect() -> None:
            await database()
            if service is not None:
                await _require_topics(settings)
            await bus.start()
            if worker:
                await worker.start()
                stack.push_async_callback(worker.stop)
            sign = partial(asyncio.to_thread, _give_sign, store, [service] if service else names)
            stack.callback(asyncio.create_task(repeat(service or GATEWAY, sign, 10)).cancel)

        # Unwound in reverse: stop taking requests, then finish the batches in hand.
        stack.push_async_callback(bus.stop)
        for app, number_, variable in apps:
            await _listen(stack, app, settings.host, number_, variable)
        log.info("%s is listening on %s:%d", service or "SessionLens", settings.host, apps[-1][1])
        await _unless(stopping, persevere(service or GATEWAY, connect))
        await _unless(stopping, beside() if beside else stopping.wait())
        log.info("draining")


def _bus(service: str | None, settings: Settings) -> Bus:
    if service is None:
        return MemoryBus(workers=min(4, os.cpu_count() or 1))
    from sessionlens_common.bus.kafka import KafkaBus

    return KafkaBus(settings)


def _reaches(wired: Sequence[Handler], catalog: Catalog) -> dict[str, Reach]:
    return {version: wiring.reach(wired, bundle) for version, bundle in catalog.bundles.items()}


def _give_sign(store: Store, services: Sequence[str]) -> None:
    with store.write() as db:
        for service in services:
            outbox.give_sign(db, service, store.now())


async def _require_topics(settings: Settings) -> None:
    from sessionlens_common.bus.topics import missing

    if await missing(settings, topics(wiring.steps())):
        raise Unavailable("Kafka lacks our topics: run `sessionlens migrate`")


async def _unless[T](stopping: asyncio.Event, work: Awaitable[T]) -> None:
    working, stopped = asyncio.ensure_future(work), asyncio.ensure_future(stopping.wait())
    await asyncio.wait([working, stopped], return_when=asyncio.FIRST_COMPLETED)
    stopped.cancel()
    if not working.cancel():
        working.result()


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # a process has several of these, and `serve` decides the order in which they stop


async def _listen(
    stack: AsyncExitStack, app: Starlette, host: str, port: int, variable: str
) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise UserError(
            f"cannot listen on {host}:{port} ({os.strerror(error.errno or 0)}): "
            f"set SESSIONLENS_HOST or SESSIONLENS_{variable}"
        ) from None
    server = _Server(
        uvicorn.Config(
            app,
            log_config=None,
            access_log=False,  # paths hold ids and account names
            server_header=False,
            timeout_keep_alive=75,  # longer than a pause between turns
            timeout_graceful_shutdown=int(DRAIN_SECONDS),
            ws_max_size=LARGEST_FRAME,
            ws_per_message_deflate=False,
        )
    )
    serving = asyncio.create_task(server.serve([listener]))

    async def stop() -> None:
        server.should_exit = True
        await serving

    stack.push_async_callback(stop)
