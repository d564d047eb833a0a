"""Sending sessions in, and reading their results."""

import threading
from collections.abc import Sequence
from itertools import islice
from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, Header, Query, Request
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import Connection, select, update

from sessionlens_common.errors import Conflict, UserError
from sessionlens_common.readers import MAX_BYTES, read_bytes
from sessionlens_common.results import Summary, as_corrected
from sessionlens_common.store import audio, reading, recording
from sessionlens_common.store.tables import client, session
from sessionlens_common.summary import summarise
from sessionlens_common.transcript import Turn
from sessionlens_gateway import access, accounts, view
from sessionlens_gateway.access import MY_SESSION, Caller, Clinician, Sender
from sessionlens_gateway.platform import Platform, Wired
from sessionlens_gateway.schemas import (
    Emphasis,
    Id,
    Limit,
    NewSession,
    NewTurns,
    Offset,
    SessionInfo,
    Stored,
    TurnPage,
)
from sessionlens_gateway.sessions import describe, open_session

router = APIRouter(prefix="/sessions", tags=["sessions"])

UNDER_WAY_SECONDS = 3 * 3600
_parsing = threading.Lock()  # a file near the limits takes hundreds of megabytes to read
FILE = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}


@router.post("", status_code=201)
def create_session(platform: Wired, caller: Sender, new: NewSession) -> SessionInfo:
    with platform.store.write() as db:
        sid = open_session(db, caller, new, platform.catalog.current.version)
        return describe(access.header(db, caller, sid), caller)


@router.get("")
def list_sessions(
    platform: Wired,
    caller: Clinician,
    client_id: Annotated[str | None, Query(pattern="^[0-9a-f]{32}$")] = None,
    under_way: Annotated[bool, Query(description="Only live ones that have not ended.")] = False,
    offset: Offset = 0,
    limit: Limit = 100,
) -> list[SessionInfo]:
    """Newest first."""
    page = select(session.c.id).join_from(session, client).where(MY_SESSION)
    if client_id:
        page = page.where(client.c.id == client_id)
    if under_way:
        recent = session.c.active_at > caller.at - UNDER_WAY_SECONDS
        page = page.where(session.c.lane == "live", session.c.ended_at.is_(None), recent)
    order = (view.WHEN.desc(), session.c.id)
    with platform.store.read() as db:
        ids = db.scalars(page.order_by(*order).offset(offset).limit(limit), caller.terms).all()
        heads = db.execute(reading.HEADER.where(session.c.id.in_(ids)).order_by(*order))
        return [describe(head, caller) for head in heads]


@router.get("/{sid}")
def read_session(platform: Wired, caller: Sender, sid: Id) -> SessionInfo:
    with platform.store.read() as db:
        return describe(access.header(db, caller, sid), caller)


@router.put("/{sid}/emphasis", status_code=204)
def set_emphasis(platform: Wired, caller: Clinician, sid: Id, chosen: Emphasis) -> None:
    """Choose the scale that suggestions aim at. The session's suggestions are made again."""
    with platform.store.write() as db:
        held = access.lock(db, caller, sid)
        db.execute(update(session).where(session.c.id == sid).values(emphasis=chosen.emphasis))
        events = recording.readvise(db, held, 0, caller.at)
    platform.dispatch(events)


@router.post("/{sid}/turns")
async def append_turns(platform: Wired, caller: Sender, sid: Id, new: NewTurns) -> Stored:
    """Acknowledged once stored. If no answer comes, send the same request again."""
    # A plain `def` would be sent to a thread twice, the second time to check its answer.
    return await run_in_threadpool(_store_turns, platform, caller, sid, new)


@router.put("/{sid}/transcript", max_body_size=MAX_BYTES, openapi_extra={"requestBody": FILE})
async def upload_transcript(
    platform: Wired,
    caller: Sender,
    sid: Id,
    request: Request,
    suffix: Annotated[
        str, Query(pattern=r"^\.?\w{1,8}$", description="The file's ending.")
    ] = "txt",
    therapist_speaker: Annotated[
        str | None, Header(description="The therapist's name in the file, percent-encoded.")
    ] = None,
) -> Stored:
    """Fill a session from a file and end it. The body is the file, which never touches a disk."""
    therapist = therapist_speaker and unquote(therapist_speaker)
    name, data = f"upload.{suffix.lstrip('.')}", await request.body()
    return await run_in_threadpool(_store_file, platform, caller, sid, name, data, therapist)


@router.post("/{sid}/end", status_code=204)
def end_session(platform: Wired, caller: Sender, sid: Id) -> None:
    with platform.store.write() as db:
        held = access.lock(db, caller, sid)
        if held.audio == "live":
            audio.change(db, sid, complete=True)  # it ends once its last words are transcribed
        elif held.audio is None:
            recording.end(db, sid, caller.at)


@router.get("/{sid}/turns")
def read_turns(
    platform: Wired, caller: Clinician, sid: Id, offset: Offset = 0, limit: Limit = 200
) -> TurnPage:
    stop = offset + limit
    with platform.store.read() as db:
        head = access.header(db, caller, sid)
        turns = view.turns(platform, db, caller, head, offset, stop)
    return TurnPage(
        model_version=head.bundle, turns=turns, next=stop if stop < head.length else None
    )


@router.get("/{sid}/summary")
def read_summary(platform: Wired, caller: Clinician, sid: Id) -> Summary:
    """Of the turns analysed so far."""
    with platform.store.read() as db:
        head = access.header(db, caller, sid)
        turns = view.turns(platform, db, caller, head)
    return summarise(as_corrected(turns))


def _lock_for_text(db: Connection, caller: Caller, sid: str) -> recording.SessionRow:
    held = access.lock(db, caller, sid)
    if held.audio:
        raise Conflict("this session takes its turns from its recording")
    return held


def _store_turns(platform: Platform, caller: Caller, sid: str, new: NewTurns) -> Stored:
    turns = [Turn(**said.model_dump()) for said in new.turns]
    with platform.store.write() as db:
        held = _lock_for_text(db, caller, sid)
        events = recording.append(db, held, new.index, turns, platform.reach(held), caller.at)
    platform.dispatch(events)
    return Stored(turns=max(held.length, new.index + len(turns)))


def _store_file(
    platform: Platform, caller: Caller, sid: str, name: str, data: bytes, therapist: str | None
) -> Stored:
    with platform.store.read() as db:
        access.header(db, caller, sid)
    with _parsing:
        transcript, *others = islice(read_bytes(name, data, therapist), 2)
    if isinstance(transcript, UserError):
        raise transcript
    if others:
        raise UserError("the file holds several sessions: send it with `sessionlens replay`")
    turns: Sequence[Turn] = transcript.turns
    with platform.store.write() as db:
        held = _lock_for_text(db, caller, sid)
        notes = "\n".join(transcript.notes).replace("\0", "")
        db.execute(update(session).where(session.c.id == sid).values(notes=notes))
        events = recording.append(db, held, 0, turns, platform.reach(held), caller.at)
        recording.end(db, sid, caller.at)
        # A date that the sender gave stands; the default of "now" gives way to the file's own.
        if transcript.date and held.held_at in (None, held.created_at):
            date = accounts.seconds(transcript.date)
            db.execute(update(session).where(session.c.id == sid).values(held_at=date))
    platform.dispatch(events)
    return Stored(turns=max(held.length, len(turns)), notes=transcript.notes)
