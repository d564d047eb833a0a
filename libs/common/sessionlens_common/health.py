"""Liveness, readiness and metrics: the routes that need no account."""

from collections.abc import Awaitable, Callable, Sequence

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sessionlens_common import metrics
from sessionlens_common.bus import Bus
from sessionlens_common.errors import Unavailable

Check = Callable[[], Awaitable[object]]


def health_routes(checks: Sequence[Check]) -> list[Route]:
    async def live(_: Request) -> Response:
        return JSONResponse({"status": "alive"})

    async def ready(_: Request) -> Response:
        try:
            for check in checks:
                await check()
        except Unavailable as fault:
            return JSONResponse({"status": "not ready", "detail": str(fault)}, 503)
        return JSONResponse({"status": "ready"})

    return [Route("/health/live", live), Route("/health/ready", ready)]


def metrics_route(bus: Bus) -> Route:
    async def scrape(_: Request) -> Response:
        lag = await bus.lag()
        metrics.LAG.clear()
        for labels, waiting in lag.items():
            metrics.LAG.labels(*labels).set(waiting)
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return Route("/metrics", scrape)
