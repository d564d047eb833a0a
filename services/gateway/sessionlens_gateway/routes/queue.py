"""The review queue: which moments need a supervisor, most urgent first."""

from datetime import datetime
from typing import Any, Literal

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field
from sqlalchemy import Connection, FromClause, Select, func, literal, select, update

from sessionlens_common.codes import Speaker
from sessionlens_common.store import upsert
from sessionlens_common.store.tables import (
    client,
    concern,
    flag,
    note,
    pending,
    session,
    sound,
    turn,
)
from sessionlens_common.transcript import MAX_TURNS
from sessionlens_gateway import access
from sessionlens_gateway.access import MY_SESSION, Caller, Clinician, Supervisor
from sessionlens_gateway.digests import WHOLE
from sessionlens_gateway.platform import Wired
from sessionlens_gateway.schemas import Id, Input, Limit
from sessionlens_gateway.view import WHEN

STALLED_SECONDS = 60
STALLED_RECORDING_SECONDS = 3600

Kind = Literal["flag", "rupture", "falling", "unscreened", "stalled", "help", "bookmark"]

router = APIRouter(tags=["queue"])


class Item(BaseModel):
    session: str
    index: int | None = Field(description="Null where it concerns the whole session.")
    client_id: str
    client: str | None
    therapist: str | None
    date: datetime | None
    archive: bool
    unreliable: bool
    speaker: Speaker | None
    quote: str | None
    before: str | None = Field(description="The turn before it, if that is the other person's.")
    reason: str | None = Field(default=None, description="Or a note's text.")
    chance: float | None = Field(default=None, description="Of a flag: the model's probability.")
    by: str | None = Field(default=None, description="Who raised the flag or wrote the note.")
    acknowledged_by: str | None = None
    note: str | None = Field(default=None, description="The note's id.")


class Group(BaseModel):
    total: int
    items: list[Item]


class Review(Input):
    kind: Literal["rupture", "falling", "unscreened", "session"]
    index: int | None = Field(default=None, ge=0, lt=MAX_TURNS)


class ReviewInfo(BaseModel):
    kind: str
    position: int
    reviewed_by: str
    reviewed_at: datetime


@router.get("/queue")
def read_queue(platform: Wired, caller: Clinician, limit: Limit = 10) -> dict[Kind, Group]:
    """Up to `limit` of each kind. Flags of current sessions come first, and the clearest first."""
    with platform.store.read() as db:
        return {kind: _group(db, caller, rows, limit) for kind, rows in _rows(caller).items()}


@router.post("/sessions/{sid}/reviews", status_code=204)
def mark_reviewed(platform: Wired, caller: Supervisor, sid: Id, review: Review) -> None:
    """Take a row off the queue, or with the kind `session`, say that you have been through it."""
    index = WHOLE if review.index is None or review.kind == "session" else review.index
    key = {"session_id": sid, "kind": review.kind, "position": index}
    seen = {"reviewed_at": caller.at, "reviewed_by": caller.name}
    with platform.store.write() as db:
        access.lock(db, caller, sid)
        if review.kind == "session":
            insert = upsert(db.dialect.name, concern).values(**key, **seen, reason="")
            db.execute(insert.on_conflict_do_update(concern.primary_key, set_=seen))
        elif not db.execute(update(concern).filter_by(**key).values(seen)).rowcount:
            raise HTTPException(404, "this is not in the queue")


@router.get("/sessions/{sid}/reviews")
def list_reviews(platform: Wired, caller: Clinician, sid: Id) -> list[ReviewInfo]:
    done = select(concern).where(concern.c.session_id == sid, concern.c.reviewed_at.is_not(None))
    with platform.store.read() as db:
        access.header(db, caller, sid)
        return [
            ReviewInfo(**r) for r in db.execute(done.order_by(concern.c.reviewed_at)).mappings()
        ]


def _rows(caller: Caller) -> dict[Kind, Select[Any]]:
    """For each kind, a query of sessions and positions, in order."""

    def among(table: FromClause, *columns: Any) -> Select[Any]:
        joined = table.join(session, session.c.id == table.c.session_id).join(client)
        where = table.c["session_id", "position"]
        return select(*where, *columns).select_from(joined).where(MY_SESSION)

    def concerns(kind: str) -> Select[Any]:
        waiting = (concern.c.kind == kind, concern.c.reviewed_at.is_(None))
        return (
            among(concern, concern.c.reason)
            .where(*waiting)
            .order_by(WHEN.desc(), *concern.primary_key)
        )

    def notes(kind: str) -> Select[Any]:
        told = (note.c.text.label("reason"), note.c.account.label("by"), note.c.id.label("note"))
        readable = note.c.shared | (note.c.account == caller.name)
        waiting = (note.c.kind == kind, note.c.done_at.is_(None), readable)
        return among(note, *told).where(*waiting).order_by(note.c.made_at)

    late_turns = (
        select(pending.c.session_id, func.min(pending.c.position).label("position"))
        .where(pending.c.lane == "live", pending.c.queued_at < caller.at - STALLED_SECONDS)
        .group_by(pending.c.session_id)
    )
    unattended = (sound.c.until < caller.at - STALLED_SECONDS) & (
        sound.c.live | (sound.c.received_at < caller.at - STALLED_RECORDING_SECONDS)
    )
    late_sound = select(sound.c.session_id, literal(WHOLE)).where(
        sound.c.state == "transcribing",
        unattended,
        session.c.id == sound.c.session_id,
        session.c.created_at < caller.at - STALLED_SECONDS,
    )
    late_bulk = (
        select(pending.c.session_id, func.min(pending.c.position))
        .where(pending.c.lane == "bulk", pending.c.sent_at.is_not(None))
        .where(pending.c.queued_at < caller.at - STALLED_RECORDING_SECONDS)
        .group_by(pending.c.session_id)
    )
    return {
        "flag": among(flag, flag.c.chance, flag.c.raised_by.label("by"), flag.c.acknowledged_by)
        .where(flag.c.closed_at.is_(None))
        .order_by(
            (session.c.lane == "bulk") & flag.c.raised_by.is_(None),
            flag.c.chance.desc(),
            flag.c.raised_at,
        ),
        "rupture": concerns("rupture"),
        "falling": concerns("falling"),
        "unscreened": concerns("unscreened"),
        "stalled": among(late_turns.union(late_sound, late_bulk).subquery()).order_by(WHEN.desc()),
        "help": notes("help"),
        "bookmark": notes("bookmark"),
    }


def _group(db: Connection, caller: Caller, rows: Select[Any], limit: int) -> Group:
    about = (session.c.client_id, session.c.therapist, session.c.held_at, session.c.lane)
    page = rows.add_columns(*about, client.c.reference, session.c.unreliable).limit(limit)
    items = []
    for row in db.execute(page, caller.terms).all():
        near = turn.c.position.between(row.position - 1, row.position)
        there = select(turn).where(turn.c.session_id == row.session_id, near)
        spoken = {each.position: each for each in db.execute(there)}
        said, before = spoken.get(row.position), spoken.get(row.position - 1)
        caller.saw.add((row.client_id, row.session_id))
        known = {
            "session": row.session_id,
            "index": row.position if said else None,
            "client": row.reference,
            "date": row.held_at,
            "archive": row.lane == "bulk",
            "unreliable": bool(row.unreliable),
            "speaker": said and said.speaker,
            "quote": said and said.text,
            "before": before.text if before and said and before.speaker != said.speaker else None,
        }
        items.append(Item.model_validate({**row._mapping, **known}))
    total = len(items)
    if total == limit:
        total = db.scalar(rows.with_only_columns(func.count()).order_by(None), caller.terms) or 0
    return Group(total=total, items=items)
