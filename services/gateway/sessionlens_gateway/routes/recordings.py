"""Uploading a recording, and playing one that the client agreed to have kept."""

import hashlib
import re
import struct
from collections.abc import Iterator
from typing import Annotated, Literal

from fastapi import APIRouter, Header, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from sqlalchemy import Connection, delete, select, update

from sessionlens_common.audio import MAX_BYTES, MEDIA_TYPES, RATE
from sessionlens_common.errors import Conflict, UserError
from sessionlens_common.store import Store, audio, consent, recording
from sessionlens_common.store.recording import SessionRow
from sessionlens_common.store.tables import session, sound
from sessionlens_gateway import access
from sessionlens_gateway.access import Caller, Clinician, Sender
from sessionlens_gateway.platform import Platform, Wired
from sessionlens_gateway.routes.sessions import FILE
from sessionlens_gateway.schemas import Id

CHUNK = 2**20

router = APIRouter(prefix="/sessions", tags=["recordings"])


@router.put(
    "/{sid}/recording",
    status_code=202,
    max_body_size=MAX_BYTES,
    openapi_extra={"requestBody": FILE},
)
async def upload_recording(
    platform: Wired,
    caller: Sender,
    sid: Id,
    request: Request,
    suffix: Annotated[str, Query(pattern=r"^\.?\w{1,8}$", description="The file's ending.")],
    therapist: Annotated[
        Literal["first", "second"] | None, Query(description="Which voice, in order of speaking.")
    ] = None,
) -> None:
    """The body is the file. The session's `audio` shows progress, and it ends when that is done."""
    media_type = MEDIA_TYPES.get(f".{suffix.lstrip('.').lower()}")
    if media_type is None:
        raise UserError(f"a recording ends in one of {' '.join(MEDIA_TYPES)}")
    upload = _Upload(platform, caller, sid)
    await run_in_threadpool(upload.begin, media_type, therapist)
    buffer = bytearray()
    async for part in request.stream():
        buffer += part
        while len(buffer) >= CHUNK:
            await run_in_threadpool(upload.add, bytes(buffer[:CHUNK]), False)
            del buffer[:CHUNK]
    await run_in_threadpool(upload.add, bytes(buffer), True)


@router.get("/{sid}/recording")
def play_recording(
    platform: Wired, caller: Clinician, sid: Id, wanted: Annotated[str, Header(alias="range")] = ""
) -> StreamingResponse:
    with platform.store.read() as db:
        access.header(db, caller, sid)
        found = audio.find(db, sid)
        agreed = db.scalar(select(consent.granted("audio")).where(session.c.id == sid))
    if not (found and found.kept and agreed and platform.settings.audio):
        raise HTTPException(404, "no sound is kept of this session")
    size = len(_wav_header(found)) + found.size
    start, stop, headers = 0, size, {"Accept-Ranges": "bytes", "X-Content-Type-Options": "nosniff"}
    if asked := re.fullmatch(r"bytes=(\d{1,12})-(\d{0,12})", wanted):  # any other may be ignored
        start, stop = int(asked[1]), min(size, int(asked[2] or size) + 1)
        if start >= stop:
            raise HTTPException(416, "that is past the end", {"Content-Range": f"bytes */{size}"})
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
    headers["Content-Length"] = str(stop - start)
    body = contents(platform.store, found, start, stop)
    return StreamingResponse(body, 206 if asked else 200, headers, found.media_type)


def contents(store: Store, found: audio.Sound, start: int, stop: int | None) -> Iterator[bytes]:
    """Part of the file that was uploaded, or of live sound as a WAV file."""
    header = _wav_header(found)
    yield header[start:stop]
    end = found.size if stop is None else stop - len(header)
    for at in range(max(0, start - len(header)), end, CHUNK):
        with store.read() as db:
            data = audio.read(db, found.session_id, at, min(end, at + CHUNK))
        yield data


def begin(platform: Platform, db: Connection, held: SessionRow, now: float, **kind: object) -> None:
    """Give an empty session its sound."""
    if not platform.settings.audio:
        raise HTTPException(403, "audio is switched off at this site")
    if not platform.hears:
        raise UserError(
            'this site cannot transcribe: in a clone, pip install ".[asr]", and restart'
        )
    if held.halted:
        raise Conflict(recording.HALTED)
    found = audio.find(db, held.id)
    again = found is not None and not found.live and found.state in ("receiving", "failed")
    if held.length or (not again and (found or held.ended_at)):
        raise Conflict("this session has ended, or has its turns from elsewhere")
    audio.forget(db, [held.id])
    db.execute(delete(sound).where(sound.c.session_id == held.id))
    db.execute(sound.insert().values(session_id=held.id, received_at=now, **kind))
    fresh = {
        "audio": "live" if kind["live"] else "file",
        "ended_at": None,
        **recording.touched(now),
    }
    db.execute(update(session).where(session.c.id == held.id).values(fresh))


class _Upload:
    """A retry starts afresh. One that follows a whole upload is only compared with it."""

    def __init__(self, platform: Platform, caller: Caller, sid: str) -> None:
        self._platform, self._caller, self._sid = platform, caller, sid
        self._holder, self._checksum = recording.new_id(), hashlib.sha256()
        self._stored: str | None = None

    def begin(self, media_type: str, therapist: str | None) -> None:
        with self._platform.store.write() as db:
            held, found = access.lock(db, self._caller, self._sid), audio.find(db, self._sid)
            if found and found.checksum and found.state != "failed":
                self._stored = found.checksum
                return
            kind = {"live": False, "media_type": media_type, "therapist": therapist}
            begin(
                self._platform,
                db,
                held,
                self._caller.at,
                **kind,
                state="receiving",
                holder=self._holder,
            )

    def add(self, data: bytes, last: bool) -> None:
        self._checksum.update(data)
        checksum, store = self._checksum.hexdigest(), self._platform.store
        if self._stored:
            if last and checksum != self._stored:
                raise Conflict("this session already has another recording")
            return
        with store.write() as db:
            held, found = access.lock(db, self._caller, self._sid), audio.find(db, self._sid)
            if found is None or found.holder != self._holder:
                raise Conflict(recording.HALTED if held.halted else "a later upload took over")
            if last and not (found.size or data):
                raise UserError("the file is empty")
            whole = {"state": "transcribing", "complete": True, "checksum": checksum}
            audio.add(db, self._sid, found.size, data, store.now(), **(whole if last else {}))


def _wav_header(found: audio.Sound) -> bytes:
    """The standard library's writer wants the samples too, and these may be a gigabyte."""
    if not found.live:
        return b""
    frame = 2 * found.channels
    layout = (16, 1, found.channels, RATE, RATE * frame, frame, 16)
    fields = (b"RIFF", 36 + found.size, b"WAVEfmt ", *layout, b"data", found.size)
    return struct.pack("<4sI8sIHHIIHH4sI", *fields)
