"""The gateway service: its application, and the work that it does in the background."""

import asyncio
import logging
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
from sessionlens_common.settings import Settings
from sessionlens_common.store import Store
from sessionlens_common.store.recording import Reach
from sessionlens_gateway import follow
from sessionlens_gateway.hub import Hub
from sessionlens_gateway.platform import Platform
from sessionlens_gateway.routes import flags, logins, operations, people, review, sessions
from sessionlens_gateway.sweep import Sweep

MAX_REQUEST_BYTES = 4 * 2**20

log = logging.getLogger(__name__)


def create_app(
    settings: Settings,
    store: Store,
    bus: Bus,
    catalog: Catalog,
    steps: Sequence[Step],
    reaches: Mapping[str, Reach],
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

        app.state.platform = Platform(settings, store, catalog, steps, reaches, dispatch)
        app.state.hub = hub
        chores = [
            asyncio.create_task(_repeat(chore, pause))
            for chore, pause in (
                (sweep.tend, 1),
                (sweep.feed, 0),
                (hub.poll, 1),
                (partial(asyncio.to_thread, sweep.measure), 5),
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
    for module in (sessions, follow, review, flags, logins, people, operations):
        app.include_router(module.router)
    app.add_middleware(_Observe)
    for fault, status in ((UserError, 422), (Conflict, 409), (Unavailable, 503)):
        app.add_exception_handler(fault, partial(_explain, status))
    app.add_exception_handler(RequestValidationError, _invalid)
    return app


async def _repeat(chore: Callable[[], Awaitable[None]], pause: float) -> None:
    while True:
        try:
            await chore()
        except Unavailable as fault:
            metrics.RETRIES.labels("gateway").inc()
            log.warning("gateway will retry: %s", fault)
            await asyncio.sleep(1)
        except Exception:
            log.exception("a background task failed")
            await asyncio.sleep(1)
        await asyncio.sleep(pause)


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
