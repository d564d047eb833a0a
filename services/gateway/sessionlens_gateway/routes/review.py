"""What people add to a session: corrections, their own codes, and ratings of suggestions."""

from fastapi import APIRouter, HTTPException
from sqlalchemy import Connection, Table, case, exists, select, update

from sessionlens_common.audio import UNSURE_ROLES
from sessionlens_common.codes import APPLIES_TO, RISK
from sessionlens_common.errors import Conflict, UserError
from sessionlens_common.store import audio, recording, safety, upsert
from sessionlens_common.store.recording import SessionRow
from sessionlens_common.store.tables import coding, flag, rating, session, turn
from sessionlens_gateway import access, view
from sessionlens_gateway.access import Caller, Clinician
from sessionlens_gateway.platform import Wired
from sessionlens_gateway.schemas import Codes, Correction, Id, Index, Verdict

router = APIRouter(tags=["review"])


@router.patch("/sessions/{sid}/turns/{index}", status_code=204)
def correct_turn(
    platform: Wired, caller: Clinician, sid: Id, index: Index, fix: Correction
) -> None:
    """Change a turn's speaker or words. Every turn that depends on it is analysed again."""
    with platform.store.write() as db:
        held = access.lock(db, caller, sid)
        said = find_turn(db, sid, index)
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
        said = find_turn(db, sid, index)
        allowed = dict.fromkeys((*APPLIES_TO[said.speaker], RISK))
        if not allowed.keys() >= set(given.codes):
            raise UserError(f"a {said.speaker} turn can have the codes {' '.join(allowed)}")
        flagged = exists().where(flag.c.session_id == sid, flag.c.position == index)
        _put(db, coding, caller, said, codes=" ".join(c for c in allowed if c in given.codes))
        if RISK in given.codes and not db.scalar(select(flagged)):
            safety.raise_by_hand(db, sid, index, caller.name, caller.at)
        events = recording.readvise(db, held, index, caller.at)
    platform.dispatch(events)


@router.put("/sessions/{sid}/turns/{index}/rating", status_code=204)
def rate_suggestion(platform: Wired, caller: Clinician, sid: Id, index: Index, it: Verdict) -> None:
    with platform.store.write() as db:
        head = access.header(db, caller, sid)
        said = find_turn(db, sid, index)
        suggested = view.turns(platform, db, caller, head, index, index + 1)[0].recommendation
        if suggested is None:
            raise Conflict("this turn has no suggestion to rate")
        _put(
            db, rating, caller, said, bundle=head.bundle, topic=suggested.topic.id, useful=it.useful
        )


@router.post("/sessions/{sid}/swap-roles", status_code=204)
def swap_roles(platform: Wired, caller: Clinician, sid: Id) -> None:
    """Make the therapist's turns the client's, and the other way round. It undoes itself."""
    other = case((turn.c.speaker == "client", "therapist"), else_="client")
    with platform.store.write() as db:
        held = access.lock(db, caller, sid)
        db.execute(update(turn).where(turn.c.session_id == sid).values(speaker=other))
        events = recording.revise(db, held, range(held.length), caller.at)
        _settle_roles(db, held)
    platform.dispatch(events)


@router.post("/sessions/{sid}/confirm-roles", status_code=204)
def confirm_roles(platform: Wired, caller: Clinician, sid: Id) -> None:
    """Say that a recording's roles are right, so that it is no longer unreliable on that count."""
    with platform.store.write() as db:
        _settle_roles(db, access.lock(db, caller, sid))


def _settle_roles(db: Connection, held: SessionRow) -> None:
    audio.change(db, held.id, settled=True)
    left = "\n".join(line for line in held.unreliable.splitlines() if line != UNSURE_ROLES)
    db.execute(update(session).where(session.c.id == held.id).values(unreliable=left, stale=True))


def find_turn(db: Connection, sid: str, index: int) -> SessionRow:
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
