"""Live audio over WebSocket. Each frame is stored before it is acknowledged."""

import asyncio
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Query, WebSocket, WebSocketDisconnect
from fastapi.security.utils import get_authorization_scheme_param

from sessionlens_common.audio import MAX_HOURS, RATE
from sessionlens_common.errors import Conflict, Unavailable, UserError
from sessionlens_common.store import audio
from sessionlens_common.store.recording import HALTED
from sessionlens_gateway import access, audit
from sessionlens_gateway.follow import POLICY_VIOLATION
from sessionlens_gateway.platform import Platform, Wired
from sessionlens_gateway.routes.recordings import begin
from sessionlens_gateway.schemas import Id, Received

PATH = "/sessions/{sid}/audio"
_SENDERS = (*access.CLINICIANS, "service")

router = APIRouter()


@router.websocket(PATH)
async def stream(
    platform: Wired,
    socket: WebSocket,
    sid: Id,
    authorization: Annotated[str, Header()] = "",
    channels: Annotated[int, Query(ge=1, le=2)] = 1,
) -> None:
    secret = get_authorization_scheme_param(authorization)[1]
    received = await asyncio.to_thread(_open, platform, secret, sid, channels)
    await socket.accept()
    with suppress(WebSocketDisconnect):
        while True:
            await socket.send_text(Received(received=received).model_dump_json())
            message = await socket.receive()
            if message["type"] == "websocket.disconnect":
                return None
            try:
                if (frame := message.get("bytes")) is None:
                    raise UserError("send sound as binary frames")
                await asyncio.to_thread(_store, platform, secret, sid, received, frame)
            except HTTPException as refusal:
                return await socket.close(POLICY_VIOLATION, refusal.detail)
            except UserError as refusal:
                return await socket.close(POLICY_VIOLATION, str(refusal))
            except Unavailable:
                return await socket.close(1013, "the database is unavailable: reconnect")
            received += len(frame)


def _open(platform: Platform, secret: str, sid: str, channels: int) -> int:
    caller = access.authenticate(platform, secret, *_SENDERS)
    with platform.store.write() as db:
        held = access.lock(db, caller, sid)
        found = audio.find(db, sid) if held.audio == "live" else None
        if found is None:
            kind = {"live": True, "media_type": "audio/wav", "state": "transcribing"}
            begin(platform, db, held, caller.at, channels=channels, **kind)
        else:
            _require_open(held.halted, found.complete)
            if found.channels != channels:
                raise Conflict(f"this session's sound has {found.channels} channels")
    audit.record(platform.store, caller.name, "change", f"WS {PATH}", 101, caller.saw)
    return found.size if found else 0


def _store(platform: Platform, secret: str, sid: str, offset: int, frame: bytes) -> None:
    caller = access.authenticate(platform, secret, *_SENDERS)
    with platform.store.write() as db:
        held, found = access.lock(db, caller, sid), audio.find(db, sid)
        assert found is not None
        _require_open(held.halted, found.complete)
        if not platform.hears:
            raise UserError("audio is switched off at this site")
        # A dying connection may have stored some of this since the new one was told where to start.
        again = found.size - offset
        if again and frame[:again] != audio.read(db, sid, offset, offset + min(again, len(frame))):
            raise Conflict("another device is sending sound to this session")
        seconds = (offset + len(frame)) / (2 * RATE * found.channels)
        if seconds > MAX_HOURS * 3600:
            raise UserError(f"a session is at most {MAX_HOURS} hours long")
        if frame[again:]:
            audio.add(db, sid, found.size, frame[again:], caller.at, seconds=seconds)


def _require_open(halted: bool, complete: bool) -> None:
    if halted or complete:
        raise Conflict(HALTED if halted else "the session has ended")
