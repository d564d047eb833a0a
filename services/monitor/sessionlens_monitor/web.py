"""The monitor's web server: Streamlit, behind a login of our own.

Streamlit forgets a login on reload and serves its media to anybody. So the gateway's token is kept
in a cookie that scripts cannot read, and sound and downloads go through routes that send it on.
"""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from threading import Thread
from typing import Any
from urllib.parse import parse_qsl, quote, urlsplit

import httpx
import streamlit as st
import uvicorn
from starlette.background import BackgroundTask
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection, Request
from starlette.responses import (
    HTMLResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
    StreamingResponse,
)
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sessionlens_common.settings import Settings
from sessionlens_monitor import app, gateway, page

UPLOAD_MEGABYTES = 1024
OPTIONS = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "minimal",
    "logger.level": "critical",  # its own log quotes an exception's message
    "runner.postScriptGC": False,
    "server.fileWatcherType": "none",
    "server.headless": True,
    "server.maxUploadSize": UPLOAD_MEGABYTES,
    "theme.light.primaryColor": "#0b6aa8",
    "theme.dark.primaryColor": "#2b86c5",
    "theme.headingFontSizes": ["1.9rem", "1.35rem", "1.1rem"],
}
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:; "
        b"frame-ancestors 'none'; form-action 'self'",
    ),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]
_OPEN = re.compile(r"/login|/_stcore/health")
_FILES = re.compile(r"sessions/\w+/(recording|report)|clients/\w+/export|audit\.csv")
_PASSED_ON = {
    "accept-ranges",
    "cache-control",
    "content-disposition",
    "content-length",
    "content-range",
    "content-type",
}
_LONGEST_FORM = 8192


def run(settings: Settings) -> None:
    st.config.get_config_options(force_reparse=True, options_from_flags=OPTIONS)
    MultiPartParser.spool_max_size = 2 * UPLOAD_MEGABYTES * 2**20  # an upload never touches a disk
    gateway.connect(settings.url)
    http = httpx.AsyncClient(**gateway.options(settings.url))

    @asynccontextmanager
    async def lifespan(_: st.App) -> AsyncIterator[dict[str, Any]]:
        Thread(target=partial(__import__, "pandas"), daemon=True).start()  # the charts wait for it
        async with http:
            yield {}

    secure = settings.monitor_link.startswith("https:")
    served = st.App(
        app.main,
        lifespan=lifespan,
        routes=[
            Route("/login", partial(_log_in, http, secure), methods=["GET", "POST"]),
            Route("/logout", partial(_log_out, http), methods=["POST"]),
            Route("/files/{path:path}", partial(_file, http)),
        ],
        middleware=[Middleware(_Guard, http=http, public=urlsplit(settings.monitor_link).netloc)],
        on_script_error=app.explain,
    )
    uvicorn.run(
        served,
        host=settings.host,
        port=settings.monitor_port,
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=2,
    )


class _Guard:
    """Nothing but the login page is served without a login, or to another site's page."""

    def __init__(self, app: ASGIApp, http: httpx.AsyncClient, public: str) -> None:
        self._app, self._http, self._public = app, http, public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        refusal = None if scope["type"] == "lifespan" else await self._check(HTTPConnection(scope))
        await (refusal or self._app)(scope, receive, guarded)

    async def _check(self, asked: HTTPConnection) -> Response | None:
        origin, path = asked.headers.get("origin"), asked.scope["path"]
        if origin and urlsplit(origin).netloc not in (asked.headers.get("host"), self._public):
            return PlainTextResponse("This request came from another site.", 403)
        if _OPEN.fullmatch(path) or path.startswith("/static/"):
            return None
        try:
            answer = await self._http.get("/me", headers=_login(asked) | gateway.UNATTENDED)
        except httpx.TransportError:
            return HTMLResponse(page.login_page("/", gateway.UNREACHABLE), 503)
        if answer.status_code != 401:
            return None
        if "text/html" not in asked.headers.get("accept", "") or path == "/logout":
            return (
                RedirectResponse("/login", 303) if path == "/logout" else Response(status_code=401)
            )
        place = f"{path}?{asked.url.query}".rstrip("?")
        return RedirectResponse(f"/login?next={quote(place, safe='')}", 303)


async def _log_in(http: httpx.AsyncClient, secure: bool, request: Request) -> Response:
    place = request.query_params.get("next", "")
    place = place if re.fullmatch(r"/(\w[\w\-/?=&%.+]*)?", place) else "/"  # never another site
    if request.method != "POST":
        return HTMLResponse(page.login_page(place))
    if not 0 < int(request.headers.get("content-length", 0)) <= _LONGEST_FORM:
        return Response(status_code=413)
    form = dict(parse_qsl((await request.body()).decode(errors="replace")))
    try:
        answer = await http.post("/login", json={n: form.get(n, "") for n in ("name", "password")})
    except httpx.TransportError:
        return HTMLResponse(page.login_page(place, gateway.UNREACHABLE), 503)
    if not answer.is_success:
        return HTMLResponse(page.login_page(place, gateway.reason(answer)), answer.status_code)
    onward = RedirectResponse(place, 303)
    secure = secure or request.headers.get("origin", "").startswith("https:")
    onward.set_cookie(gateway.COOKIE, answer.json()["token"], secure=secure, httponly=True)
    return onward


async def _log_out(http: httpx.AsyncClient, request: Request) -> Response:
    await http.post("/logout", headers=_login(request))
    onward = RedirectResponse("/login", 303)
    onward.delete_cookie(gateway.COOKIE)
    return onward


async def _file(http: httpx.AsyncClient, request: Request) -> Response:
    path = request.path_params["path"]
    if not _FILES.fullmatch(path):
        return Response(status_code=404)
    headers = _login(request) | {k: v for k, v in request.headers.items() if k == "range"}
    asked = http.build_request("GET", f"/{path}", params=request.url.query, headers=headers)
    answer = await http.send(asked, stream=True)
    kept = {name: value for name, value in answer.headers.items() if name in _PASSED_ON}
    closing = BackgroundTask(answer.aclose)
    return StreamingResponse(answer.aiter_raw(), answer.status_code, kept, background=closing)


def _login(asked: HTTPConnection) -> dict[str, str]:
    return gateway.bearer(asked.cookies.get(gateway.COOKIE))
