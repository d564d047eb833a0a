"""What a client has agreed to, and what stops when they withdraw it."""

from typing import Any, Literal, get_args

from sqlalchemy import ColumnElement, Connection, delete, exists, select, update

from sessionlens_common.events import ADVISING, TurnEvent
from sessionlens_common.store import audio, recording, upsert
from sessionlens_common.store.tables import client, consent, pending, result, session, sound, turn
from sessionlens_common.store.work import current

Purpose = Literal["analysis", "audio", "training", "research"]
PURPOSES: tuple[Purpose, ...] = get_args(Purpose)


def granted(purpose: Purpose, client_id: Any = session.c.client_id) -> ColumnElement[bool]:
    return exists().where(
        consent.c.client_id == client_id, consent.c.purpose == purpose, consent.c.granted
    )


def lock_client(db: Connection, client_id: str) -> Any:
    """Before any of their sessions' locks. It keeps a new session from slipping past a change."""
    query = select(client).where(client.c.id == client_id)
    return db.execute(query.with_for_update(key_share=True)).one_or_none()


def state(db: Connection, client_id: str, purposes: list[Purpose], by: str, now: float) -> None:
    """A sender's word that the client agreed. It never replaces what is on record."""
    for purpose in purposes:
        row = {"granted": True, "recorded_by": by, "recorded_at": now}
        insert = upsert(db.dialect.name, consent).values(
            client_id=client_id, purpose=purpose, **row
        )
        db.execute(insert.on_conflict_do_nothing())


def record(
    db: Connection, client_id: str, purpose: Purpose, agreed: bool, by: str | None, now: float
) -> list[TurnEvent]:
    """The caller holds the client's lock."""
    row = {"granted": agreed, "recorded_by": by, "recorded_at": now}
    insert = upsert(db.dialect.name, consent).values(client_id=client_id, purpose=purpose, **row)
    db.execute(insert.on_conflict_do_update(consent.primary_key, set_=row))
    events = []
    if purpose == "analysis":
        theirs = select(session.c.id).where(session.c.client_id == client_id)
        for sid in db.scalars(
            theirs.where(session.c.halted == agreed).order_by(session.c.id)
        ).all():
            if agreed:
                events += _resume(db, sid, now)
            else:
                _halt(db, sid, now)
    drop_unwanted_audio(db, client_id)
    return events


def drop_unwanted_audio(db: Connection, client_id: str) -> None:
    unwanted = select(sound.c.session_id).select_from(sound.join(session).join(client))
    conditions = (client.c.id == client_id, sound.c.kept, ~client.c.legal_hold, ~granted("audio"))
    audio.forget(db, db.scalars(unwanted.where(*conditions)).all())


def _halt(db: Connection, sid: str, now: float) -> None:
    held = recording.lock(db, sid)
    unfinished = (
        pending.c.session_id == sid,
        pending.c.position == turn.c.position,
        pending.c.bundle == held.bundle,
    )
    # On a new revision, a result that is being worked out at this moment is refused.
    revision = held.revision + 1
    db.execute(
        update(result)
        .where(result.c.session_id == sid, result.c.bundle == held.bundle)
        .where(exists().where(*unfinished, current(result, result.c.service, held.bundle)))
        .values(revision=revision)
    )
    waiting = (turn.c.session_id == sid, exists().where(*unfinished))
    db.execute(update(turn).where(*waiting).values(revision=revision))
    recording.reanalyse(db, held, held.bundle, now)
    db.execute(delete(pending).where(pending.c.session_id == sid))
    audio.close(db, sid, now, "the client withdrew consent before it was transcribed")
    recording.end(db, sid, now)
    stopped = {"halted": True, "revision": revision, **recording.touched(now)}
    db.execute(update(session).where(session.c.id == sid).values(stopped))


def _resume(db: Connection, sid: str, now: float) -> list[TurnEvent]:
    db.execute(update(session).where(session.c.id == sid).values(halted=False))
    held = recording.lock(db, sid)
    advised = exists().where(current(result, ADVISING.service, held.bundle))
    left = db.scalars(select(turn.c.position).where(turn.c.session_id == sid, ~advised)).all()
    return recording.revise(db, held, range(min(left), held.length), now) if left else []
