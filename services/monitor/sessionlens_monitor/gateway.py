"""Calling the gateway as the person who is looking at the page."""

import re
import ssl
from typing import Any

import httpx
import streamlit as st

from sessionlens_common.results import TurnResult

COOKIE = "sessionlens"
UNATTENDED = {"Unattended": "1"}
UNREACHABLE = "The SessionLens server is not answering, so nothing here is up to date."
_PAGE = 1000

_http: httpx.Client


class Refused(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def options(url: str) -> dict[str, Any]:
    # No proxy from the environment: speech goes to the gateway and nowhere else.
    timeout = httpx.Timeout(10, read=300)
    return {
        "base_url": url,
        "timeout": timeout,
        "trust_env": False,
        "verify": ssl.create_default_context(),
    }


def connect(url: str) -> None:
    global _http
    _http = httpx.Client(**options(url))


def bearer(token: str | None) -> dict[str, str]:
    return (
        {"Authorization": f"Bearer {token}"}
        if token and re.fullmatch(r"[\w-]+", token, re.A)
        else {}
    )


def reason(answer: httpx.Response) -> str:
    if answer.headers.get("content-type") != "application/json" or answer.status_code >= 500:
        return UNREACHABLE
    detail = str(answer.json()["detail"]).removeprefix("body.")
    return f"{detail[0].upper()}{detail[1:].rstrip('.')}."


def call(method: str, path: str, body: object = None, **more: Any) -> Any:
    headers = bearer(st.context.cookies.get(COOKIE)) | more.pop("headers", {})
    try:
        answer = _http.request(method, path, json=body, headers=headers, **more)
    except httpx.TransportError:
        raise Refused(503, UNREACHABLE) from None
    if not answer.is_success:
        raise Refused(answer.status_code, reason(answer))
    return answer.json() if answer.content else None


def get(path: str, **query: Any) -> Any:
    return call("GET", path, params={k: v for k, v in query.items() if v is not None})


def poll(path: str, **query: Any) -> Any:
    """For a page that refreshes itself. It does not keep the login alive."""
    return call("GET", path, params=query, headers=UNATTENDED, timeout=3)


def turns(session: dict[str, Any], first: int = 0) -> list[TurnResult]:
    path = f"/sessions/{session['id']}/turns"
    pages = (get(path, offset=at, limit=_PAGE) for at in range(first, session["turns"], _PAGE))
    return [TurnResult.model_validate(turn) for page in pages for turn in page["turns"]]
