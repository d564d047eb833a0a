"""Requests to a gateway that may be restarting."""

import httpx

from tests.support.sessions import AGREED
from tests.support.stack import wait_for


def insist(client, method, path, body=None):
    """As a careful sender does: repeat until the gateway gives an answer."""

    def attempt():
        try:
            answer = client.request(method, path, json=body)
        except httpx.TransportError:
            return None
        return None if answer.status_code == 503 else answer.raise_for_status()

    answer = wait_for(attempt, f"{method} {path}")
    return answer.json() if answer.content else None


def begin(client, /, **session):
    return insist(client, "POST", "/sessions", AGREED | session)["id"]


def record(client, turns, /, **session):
    sid = begin(client, **session)
    insist(client, "POST", f"/sessions/{sid}/turns", {"index": 0, "turns": turns})
    return sid


def finished(client, sid):
    def whole():
        session = insist(client, "GET", f"/sessions/{sid}")
        return session["finished"] == session["turns"]

    wait_for(whole, "every turn's results", 180)
    return insist(client, "GET", f"/sessions/{sid}/turns?limit=1000")["turns"]
