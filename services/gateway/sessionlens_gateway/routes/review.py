"""What people add to a session: corrections, their own codes, and ratings of suggestions."""

from fastapi import APIRouter, HTTPException
from sqlalchemy import Connection, Table, select, update

from sessionlens_common.codes import APPLIES_TO, RISK
from sessionlens_common.errors import Conflict, UserError
from sessionlens_common.store import reading, recording, upsert, work
from sessionlens_common.store.recording import SessionRow
from sessionlens_common.store.tables import client, coding, rating, session, turn
from sessionlens_common.transcript import Rating, Transcript, Turn
from sessionlens_gateway import access
from sessionlens_gateway.access import MY_SESSION, Caller, Clinician, Supervisor
from sessionlens_gateway.platform import Wired
from sessionlens_gateway.schemas import Codes, Correction, Id, Index, Limit, Offset, Verdict

router = APIRouter(tags=["review"])


@router.patch("/sessions/{sid}/turns/{index}", status_code=204)
def correct_turn(
    platform: Wired, caller: Clinician, sid: Id, index: Index, fix: Correction
) -> None:
    """Change a turn's speaker or words. Every turn that depends on it is analysed again."""
    with platform.store.write() as db:
        held = access.lock(db, caller, sid)
        said = _turn(db, sid, index)
        changes = fix.model_dump(exclude_none=True)
        if all(getattr(said, name) == value for name, value in changes.items()):
            return
        db.execute(
            update(turn)
            .where(turn.c.session_id == sid, turn.c.position == index)
            .values(**changes, edits=said.edits + 1, edited_by=caller.name)
        )
        events = recording.revise(db, held, platform.reach(held).around(index, index), caller.at)
    platform.dispatch(events)


@router.put("/sessions/{sid}/turns/{index}/codes", status_code=204)
def code_turn(platform: Wired, caller: Clinician, sid: Id, index: Index, given: Codes) -> None:
    """Store your codes beside the model's. R raises a safety flag; leaving it out closes none."""
    with platform.store.write() as db:
        held = access.lock(db, caller, sid)
        said = _turn(db, sid, index)
        allowed = dict.fromkeys((*APPLIES_TO[said.speaker], RISK))
        if not allowed.keys() >= set(given.codes):
            raise UserError(f"a {said.speaker} turn can have the codes {' '.join(allowed)}")
        _put(db, coding, caller, said, codes=" ".join(c for c in allowed if c in given.codes))
        if RISK in given.codes:
            work.raise_flag(db, sid, index, said.edits, caller.at)
        events = recording.readvise(db, held, index, caller.at)
    platform.dispatch(events)


@router.put("/sessions/{sid}/turns/{index}/rating", status_code=204)
def rate_suggestion(platform: Wired, caller: Clinician, sid: Id, index: Index, it: Verdict) -> None:
    with platform.store.write() as db:
        head = access.header(db, caller, sid)
        said = _turn(db, sid, index)
        suggested = reading.turns(db, head, index, index + 1)[0].recommendation
        if suggested is None:
            raise Conflict("this turn has no suggestion to rate")
        _put(
            db, rating, caller, said, bundle=head.bundle, topic=suggested.topic.id, useful=it.useful
        )


@router.get("/ratings", response_model_exclude_none=True)
def read_ratings(
    platform: Wired, caller: Supervisor, offset: Offset = 0, limit: Limit = 20
) -> list[Transcript]:
    """Sessions with rated suggestions, as corpus records for `sessionlens train feedback`."""
    rated = (
        select(rating.c.session_id, rating.c.bundle)
        .join_from(rating, session, session.c.id == rating.c.session_id)
        .join(client, client.c.id == session.c.client_id)
        .where(MY_SESSION)
        .distinct()
        .order_by(rating.c.session_id, rating.c.bundle)
    )
    with platform.store.read() as db:
        page = db.execute(rated.offset(offset).limit(limit), caller.terms).all()
        return [_rated_record(db, sid, bundle) for sid, bundle in page]


def _rated_record(db: Connection, sid: str, bundle: str) -> Transcript:
    given = select(rating).where(rating.c.session_id == sid, rating.c.bundle == bundle)
    latest = {
        row.position: Rating(topic=row.topic, useful=row.useful)
        for row in db.execute(given.order_by(rating.c.made_at))
    }
    spoken = db.execute(select(turn).where(turn.c.session_id == sid).order_by(turn.c.position))
    turns = [Turn(speaker=t.speaker, text=t.text, rating=latest.get(t.position)) for t in spoken]
    head = reading.header(db, sid)._mapping
    known = {name: head[name] for name in ("id", "client", "therapist", "condition", "number")}
    return Transcript.model_validate(known | {"model_version": bundle, "turns": turns})


def _turn(db: Connection, sid: str, index: int) -> SessionRow:
    query = select(turn).where(turn.c.session_id == sid, turn.c.position == index)
    if (said := db.execute(query).one_or_none()) is None:
        raise HTTPException(404, "no such turn")
    return said


def _put(db: Connection, table: Table, caller: Caller, said: SessionRow, **values: object) -> None:
    """A person can change their own entry, and never somebody else's."""
    key = {"session_id": said.session_id, "position": said.position, "account": caller.name}
    values["made_at"] = caller.at
    insert = upsert(db.dialect.name, table).values(key | values)
    db.execute(insert.on_conflict_do_update(table.primary_key, set_=values))
