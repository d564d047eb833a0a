"""The audit trail. A request is recorded before it is answered, or else it is not answered."""

import asyncio
from collections.abc import Collection
from typing import Literal

from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sessionlens_common.errors import Unavailable
from sessionlens_common.store import Store
from sessionlens_common.store.recording import new_id
from sessionlens_common.store.tables import audit

Action = Literal["login", "read", "search", "export", "correction", "consent", "deletion", "change"]
Subject = tuple[str | None, str | None]  # a client, and one of their sessions

SAME_READ_SECONDS = 60  # a page that refreshes itself is recorded this often
# By the name of the route's function. Any other is a read, a deletion or a change, by its method.
ACTIONS: dict[str, Action | None] = {
    **dict.fromkeys(("append_turns", "me", "site", "openapi", "asyncapi")),
    **dict.fromkeys(("log_in", "log_out"), "login"),
    **dict.fromkeys(("correct_turn", "code_turn", "swap_roles"), "correction"),
    **dict.fromkeys(("erase_client", "erase_session"), "deletion"),
    **dict.fromkeys(("report", "export_client", "export_corpus", "export_audit"), "export"),
    "search": "search",
    "record_consent": "consent",
}
_BY_METHOD: dict[str, Action] = {"GET": "read", "DELETE": "deletion"}


def record(
    store: Store,
    account: str | None,
    action: Action,
    route: str,
    status: int,
    subjects: Collection[Subject],
    detail: str | None = None,
) -> None:
    shared: dict[str, object] = {
        "at": store.now(),
        "account": account,
        "action": action,
        "route": route,
    }
    rows = [
        shared
        | {"id": new_id(), "status": status, "detail": detail, "client_id": c, "session_id": s}
        for c, s in subjects or [(None, None)]
    ]
    with store.write() as db:
        db.execute(audit.insert(), rows)


class Trail:
    """Middleware, so that a new route is recorded unless somebody decides otherwise."""

    def __init__(self, app: ASGIApp, store: Store) -> None:
        self._app, self._store = app, store
        self._recent: set[object] = set()
        self._since = 0.0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = False

        async def recorded(message: Message) -> None:
            nonlocal refused
            if message["type"] == "http.response.start":
                try:
                    await self._record(scope, message["status"])
                except Unavailable as fault:
                    refused = True
                    await JSONResponse({"detail": str(fault)}, 503)(scope, receive, send)
            if not refused:
                await send(message)

        await self._app(scope, receive, recorded)

    async def _record(self, scope: Scope, status: int) -> None:
        state, route = scope.get("state", {}), scope.get("route")
        caller = state.get("caller")
        if route is None or (caller is None and "name" not in state):
            return
        action = ACTIONS.get(route.name, _BY_METHOD.get(scope["method"], "change"))
        if action is None:
            return
        # Where a path was not valid, it can hold anything.
        named = dict(scope["path_params"]) if status != 422 else {}
        asked: Subject = named.pop("client_id", None), named.pop("sid", None)
        if status >= 400:
            named, asked = {}, (_id(asked[0]), _id(asked[1]))
        subjects: set[Subject] = set(caller.saw) if caller and caller.saw else {asked}
        detail = [*(f"{k}={v}" for k, v in named.items()), *(caller.chose if caller else ())]
        account, path = caller.name if caller else state["name"], f"{scope['method']} {route.path}"

        if self._store.now() - self._since > SAME_READ_SECONDS:
            self._recent, self._since = set(), self._store.now()
        if action == "read":
            subjects = {s for s in subjects if (account, path, status, s) not in self._recent}
        if subjects:
            entry = (account, action, path, status, subjects, " ".join(detail) or None)
            await asyncio.to_thread(record, self._store, *entry)
            self._recent.update((account, path, status, subject) for subject in subjects)


def _id(text: str | None) -> str | None:
    return text if text and len(text) == 32 and set(text) <= set("0123456789abcdef") else None
