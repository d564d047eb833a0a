"""Following a session over WebSocket. All it sends is read from the store, so it can resume."""

import asyncio
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Query, WebSocket, WebSocketDisconnect
from fastapi.security.utils import get_authorization_scheme_param
from sqlalchemy import func, select

from sessionlens_common.errors import Unavailable
from sessionlens_common.results import TurnResult
from sessionlens_common.store.recording import SessionRow
from sessionlens_common.store.tables import turn
from sessionlens_gateway import access, audit, view
from sessionlens_gateway.hub import Watch
from sessionlens_gateway.platform import Platform, Wired
from sessionlens_gateway.schemas import Id, Update
from sessionlens_gateway.sessions import describe

PATH = "/sessions/{sid}/follow"
PAGE = 200
HEARTBEAT_SECONDS = 15
POLICY_VIOLATION = 1008

router = APIRouter()


class Follower:
    """Its cursor says: every turn before `index` was sent finished, as of `revision`."""

    def __init__(self, platform: Platform, secret: str, sid: str, cursor: str) -> None:
        self._platform, self._secret, self._sid = platform, secret, sid
        self._bundle, revision, index = cursor.split(".")
        self._revision, self._index = int(revision), int(index)
        self._unfinished: dict[int, TurnResult] = {}
        self._veiled = False
        self.head: SessionRow | None = None

    @property
    def behind(self) -> bool:
        return self.head is not None and self._index < self.head.finished

    def read(self, active: bool) -> Update:
        """What is new since the last read. Access is checked every time."""
        platform = self._platform
        caller = access.authenticate(platform, self._secret, *access.CLINICIANS, active=active)
        with platform.store.read() as db:
            head = access.header(db, caller, self._sid)
            first = min(self._index, head.length)
            unveiled = self._veiled and not view.is_veiled(caller, head)
            if head.bundle != self._bundle or head.revision < self._revision or unveiled:
                first, self._unfinished = 0, {}
            elif head.revision > self._revision:
                revised = (turn.c.session_id == head.id, turn.c.revision > self._revision)
                since = db.scalar(select(func.min(turn.c.position)).where(*revised))
                first = first if since is None else min(first, since)
            turns = view.turns(platform, db, caller, head, first, first + PAGE)

        if self.head is None:
            audit.record(platform.store, caller.name, "read", f"WS {PATH}", 101, caller.saw)
        self._veiled = view.is_veiled(caller, head)
        self.head, self._bundle, self._revision = head, head.bundle, head.revision
        self._index = min(head.finished, first + len(turns))
        news = [said for said in turns if said != self._unfinished.get(said.index)]
        self._unfinished = {said.index: said for said in turns if said.index >= self._index}
        cursor = f"{self._bundle}.{self._revision}.{self._index}"
        return Update(cursor=cursor, session=describe(head, caller), turns=news)


@router.websocket(PATH)
async def follow(
    platform: Wired,
    socket: WebSocket,
    sid: Id,
    authorization: Annotated[str, Header()] = "",
    cursor: Annotated[str, Query(pattern=r"^[0-9a-f]*\.[0-9]{1,9}\.[0-9]{1,9}$")] = ".0.0",
) -> None:
    follower = Follower(platform, get_authorization_scheme_param(authorization)[1], sid, cursor)
    with socket.app.state.hub.watch(sid) as watch:
        first = await asyncio.to_thread(follower.read, True)  # a refusal is an HTTP error
        await socket.accept()
        with suppress(WebSocketDisconnect):
            async with asyncio.TaskGroup() as tasks:
                pushing = tasks.create_task(_push(socket, follower, watch, first))
                while (await socket.receive())["type"] != "websocket.disconnect":
                    pass
                pushing.cancel()


async def _push(socket: WebSocket, follower: Follower, watch: Watch, first: Update) -> None:
    with suppress(WebSocketDisconnect):
        sent, update, quiet = None, first, False
        while True:
            if quiet or update.turns or sent is None or update.session != sent.session:
                await socket.send_text(update.model_dump_json())
                sent = update
            watch.seen, quiet = follower.head, False
            try:
                if not follower.behind:
                    await asyncio.wait_for(watch.changed.wait(), HEARTBEAT_SECONDS)
            except TimeoutError:
                quiet = True
            watch.changed.clear()
            try:
                # A session under way keeps its follower logged in; an open socket alone does not.
                update = await asyncio.to_thread(follower.read, bool(update.turns))
            except HTTPException as refusal:
                await socket.close(POLICY_VIOLATION, refusal.detail)
                return
            except Unavailable:
                await socket.close(1013, "the database is unavailable: reconnect with your cursor")
                return
