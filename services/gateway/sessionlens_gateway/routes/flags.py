"""Safety flags. Only a supervisor closes one."""

from fastapi import APIRouter, HTTPException
from sqlalchemy import func, select, update

from sessionlens_common.events import ADVISING
from sessionlens_common.outputs import Advice
from sessionlens_common.store import recording, safety
from sessionlens_common.store.tables import client, flag, result, session, turn
from sessionlens_gateway import access
from sessionlens_gateway.access import MY_SESSION, Clinician, Supervisor
from sessionlens_gateway.platform import Wired
from sessionlens_gateway.routes.review import find_turn
from sessionlens_gateway.schemas import FlagClosure, FlagInfo, Id, Index, Limit, Offset

router = APIRouter(tags=["flags"])

_WITHHELD = Advice(withheld="safety-flag").model_dump_json()
_OPEN = flag.c.closed_at.is_(None)
_FLAGS = (
    select(flag, flag.c.session_id.label("session"), flag.c.position.label("index"))
    .add_columns(turn.c.text, session.c.client_id)
    .select_from(flag.join(turn).join(session).join(client))
    .order_by(flag.c.raised_at, *flag.primary_key)
)


@router.get("/flags")
def list_flags(
    platform: Wired, caller: Clinician, closed: bool = False, offset: Offset = 0, limit: Limit = 100
) -> list[FlagInfo]:
    """Oldest first."""
    query = _FLAGS.where(MY_SESSION, flag.c.closed_at.is_not(None) if closed else _OPEN)
    with platform.store.read() as db:
        rows = db.execute(query.offset(offset).limit(limit), caller.terms).all()
    caller.saw.update((row.client_id, row.session) for row in rows)
    return [FlagInfo(**row._mapping) for row in rows]


@router.get("/sessions/{sid}/flags")
def session_flags(platform: Wired, caller: Clinician, sid: Id) -> list[FlagInfo]:
    """Open and closed."""
    with platform.store.read() as db:
        access.header(db, caller, sid)
        return [FlagInfo(**row) for row in db.execute(_FLAGS.where(session.c.id == sid)).mappings()]


@router.post("/sessions/{sid}/turns/{index}/flag", status_code=204)
def raise_flag(platform: Wired, caller: Clinician, sid: Id, index: Index) -> None:
    with platform.store.write() as db:
        held = access.lock(db, caller, sid)
        find_turn(db, sid, index)
        safety.raise_by_hand(db, sid, index, caller.name, caller.at)
        events = recording.readvise(db, held, index, caller.at)
    platform.dispatch(events)


@router.post("/sessions/{sid}/flags/acknowledge", status_code=204)
def acknowledge_flags(platform: Wired, caller: Supervisor, sid: Id) -> None:
    """Stop the reminders, until another is raised. The flags stay open."""
    this = (flag.c.session_id == sid, flag.c.acknowledged_at.is_(None))
    seen = {"acknowledged_at": caller.at, "acknowledged_by": caller.name}
    with platform.store.write() as db:
        access.header(db, caller, sid)
        db.execute(update(flag).where(*this, _OPEN).values(seen))


@router.post("/sessions/{sid}/turns/{index}/flag/close", status_code=204)
def close_flag(
    platform: Wired, caller: Supervisor, sid: Id, index: Index, how: FlagClosure
) -> None:
    """Note what was done. Suggestions return once the client has no other open flag."""
    this = (flag.c.session_id == sid, flag.c.position == index, _OPEN)
    closure = {"closed_at": caller.at, "closed_by": caller.name, "note": how.note}
    events = []
    with platform.store.write() as db:
        head = access.header(db, caller, sid)
        if not db.execute(update(flag).where(*this).values(closure)).rowcount:
            raise HTTPException(404, "this turn has no open flag")
        withheld = (
            select(result.c.session_id, func.min(result.c.position))
            .join_from(result, session, session.c.id == result.c.session_id)
            .where(session.c.client_id == head.client_id, result.c.service == ADVISING.service)
            .where(result.c.value == _WITHHELD)
            .group_by(result.c.session_id)
            .order_by(result.c.session_id)
        )
        for other, first in db.execute(withheld).all():
            events += recording.readvise(db, recording.lock(db, other), first, caller.at)
    platform.dispatch(events)
