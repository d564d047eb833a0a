"""The gateway service: its application, and the work that it does in the background."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sessionlens_common import metrics
from sessionlens_common.bus import Bus, Subscription
from sessionlens_common.catalog import Catalog
from sessionlens_common.errors import Conflict, Unavailable, UserError
from sessionlens_common.events import ADVISING, LANES, Lane, Step, TurnEvent, topic
from sessionlens_common.retry import repeat
from sessionlens_common.settings import Settings
from sessionlens_common.store import Store
from sessionlens_common.store.erasure import Ledger
from sessionlens_common.store.recording import Reach
from sessionlens_gateway import audit, digests, follow, retention, stream
from sessionlens_gateway.hub import Hub
from sessionlens_gateway.notices import Notifier
from sessionlens_gateway.platform import Platform
from sessionlens_gateway.routes import ROUTERS
from sessionlens_gateway.sweep import Sweep

MAX_REQUEST_BYTES = 4 * 2**20


def create_app(
    settings: Settings,
    store: Store,
    bus: Bus,
    catalog: Catalog,
    steps: Sequence[Step],
    reaches: Mapping[str, Reach],
    hears: bool = True,
) -> FastAPI:
    """Call before the bus starts."""
    hub, sweep = Hub(store), Sweep(settings, store, bus, catalog)

    async def finished(lane: Lane, events: Sequence[TurnEvent]) -> None:
        hub.wake(events)
        sweep.notice(lane)

    for lane in LANES:
        topics = [topic(ADVISING.announces, lane)]
        handle = partial(finished, lane)
        bus.subscribe(Subscription("gateway", topics, handle, 1024, broadcast=True, lane=lane))
    metrics.MODEL.labels("gateway", catalog.current.version).set(1)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()

        def dispatch(events: Sequence[TurnEvent]) -> None:
            loop.call_soon_threadsafe(sweep.dispatch, events)

        def led(chore: Callable[[], object]) -> Callable[[], Awaitable[None]]:
            async def if_leading() -> None:
                if sweep.leading:
                    await asyncio.to_thread(chore)

            return if_leading

        audible = hears and settings.audio
        app.state.platform = Platform(settings, store, catalog, steps, reaches, dispatch, audible)
        app.state.hub = hub
        chores = [
            asyncio.create_task(repeat("gateway", chore, pause))
            for chore, pause in (
                (sweep.tend, 1),
                (sweep.feed, 0),
                (hub.poll, 1),
                (partial(asyncio.to_thread, sweep.measure), 5),
                (partial(asyncio.to_thread, Ledger(settings.data).reconcile, store), 60),
                (led(partial(digests.refresh, store)), 0.5),
                (led(Notifier(settings, store).send_due), 1),
                (led(partial(retention.enforce, settings, store)), 20),
            )
        ]
        yield
        for task in chores:
            task.cancel()
        await asyncio.gather(*chores, return_exceptions=True)

    app = FastAPI(
        title="SessionLens",
        version=version("sessionlens"),
        lifespan=lifespan,
        openapi_url=None,  # served behind a login instead; the stock pages load from a CDN
        max_body_size=MAX_REQUEST_BYTES,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    for router in (*ROUTERS, follow.router, stream.router):
        app.include_router(router)
    app.add_middleware(audit.Trail, store=store)
    app.add_middleware(_Observe)
    for fault, status in ((UserError, 422), (Conflict, 409), (Unavailable, 503)):
        app.add_exception_handler(fault, partial(_explain, status))
    app.add_exception_handler(RequestValidationError, _invalid)
    return app


async def _explain(status: int, _: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, status)


async def _invalid(_: Request, error: Exception) -> JSONResponse:
    """FastAPI's own answer repeats the input, which may be speech or a password."""
    assert isinstance(error, RequestValidationError)
    faults = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5]]
    return JSONResponse({"detail": "; ".join(faults).encode(errors="replace").decode()}, 422)


class _Observe:
    """Times each request by its route's template, and keeps answers out of caches."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        async def observed(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"cache-control", b"no-store")]
                route = getattr(scope.get("route"), "path", "other")
                timer = metrics.REQUEST_SECONDS.labels(route, message["status"])
                timer.observe(time.perf_counter() - began)
            await send(message)

        await self._app(scope, receive, observed)
