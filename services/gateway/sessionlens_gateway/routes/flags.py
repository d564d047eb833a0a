"""Safety flags. Only a supervisor closes one."""

from fastapi import APIRouter, HTTPException
from sqlalchemy import func, select, update

from sessionlens_common.events import ADVISING
from sessionlens_common.outputs import Advice
from sessionlens_common.store import recording
from sessionlens_common.store.tables import client, flag, result, session, turn
from sessionlens_gateway import access
from sessionlens_gateway.access import MY_SESSION, Clinician, Supervisor
from sessionlens_gateway.platform import Wired
from sessionlens_gateway.schemas import FlagClosure, FlagInfo, Id, Index, Limit, Offset

router = APIRouter(tags=["flags"])

_WITHHELD = Advice(withheld="safety-flag").model_dump_json()


@router.get("/flags")
def list_flags(
    platform: Wired, caller: Clinician, closed: bool = False, offset: Offset = 0, limit: Limit = 100
) -> list[FlagInfo]:
    """Oldest first."""
    query = (
        select(
            flag, flag.c.session_id.label("session"), flag.c.position.label("index"), turn.c.text
        )
        .select_from(flag.join(turn).join(session).join(client))
        .where(MY_SESSION, flag.c.closed_at.is_not(None) if closed else flag.c.closed_at.is_(None))
        .order_by(flag.c.raised_at, *flag.primary_key)
    )
    with platform.store.read() as db:
        rows = db.execute(query.offset(offset).limit(limit), caller.terms)
        return [FlagInfo(**row) for row in rows.mappings()]


@router.post("/sessions/{sid}/turns/{index}/flag/close", status_code=204)
def close_flag(
    platform: Wired, caller: Supervisor, sid: Id, index: Index, how: FlagClosure
) -> None:
    """Note what was done. Suggestions return once the client has no other open flag."""
    this = (flag.c.session_id == sid, flag.c.position == index, flag.c.closed_at.is_(None))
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
