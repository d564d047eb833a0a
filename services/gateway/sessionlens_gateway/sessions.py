"""Opening a session for the right client, and describing one."""

import hashlib

from fastapi import HTTPException
from sqlalchemy import Connection, exists, select

from sessionlens_common.audio import RATE
from sessionlens_common.errors import Conflict, UserError
from sessionlens_common.store import consent, erasure, tables, upsert
from sessionlens_common.store.recording import SessionRow, new_id
from sessionlens_common.store.tables import client, session
from sessionlens_gateway import access, accounts
from sessionlens_gateway.access import CLINICIANS, MY_CLIENT, Caller
from sessionlens_gateway.schemas import AudioInfo, NewSession, SessionInfo


def open_session(db: Connection, caller: Caller, new: NewSession, bundle: str) -> str:
    """The id of a new session, or of the one that this client has under this key."""
    therapist = new.therapist or caller.name
    if caller.role == "service" and new.therapist is None:
        raise UserError("name the therapist's account")
    if caller.role != "service":
        access.require_own_or_supervised(db, caller, therapist)

    # A session without a client has one of its own, which a retry must find again.
    anonymous = new.client is None and new.key is not None
    client_id = _stable_id(therapist, new.key) if anonymous else new_id()
    known = client.c.reference == new.client if new.client else client.c.id == client_id
    keyed = select(session.c.id).join(client).where(known, session.c.key == new.key)
    found: str | None = db.scalar(keyed) if new.key else None
    if found:
        return found

    accounts.require_open(db, therapist, *CLINICIANS)
    _refuse_erased(db, new, therapist, is_new=not db.scalar(select(exists().where(known))))
    first = {"id": client_id, "reference": new.client, "therapist": therapist}
    db.execute(upsert(db.dialect.name, client).values(first).on_conflict_do_nothing())
    theirs = db.execute(select(client).where(known).with_for_update(key_share=True)).one()
    if theirs.therapist != therapist and not (
        new.shared_client and _may_share(db, caller, theirs.id)
    ):
        # Two therapists can each have a "Client 1", and must not get to read each other's.
        raise Conflict(
            "another therapist has a client with this reference: choose another reference, or if "
            "it is the same person, have a supervisor or service send it as a shared client"
        )

    consent.state(db, theirs.id, new.consent, caller.name, caller.at)
    _require_consent(db, theirs.id)

    made = upsert(db.dialect.name, session).values(
        **new.model_dump(include={"key", "condition", "emphasis", "number"}),
        id=new_id(),
        client_id=theirs.id,
        therapist=therapist,
        created_by=caller.name,
        lane="bulk" if new.archive else "live",
        held_at=accounts.seconds(new.date) if new.date or new.archive else caller.at,
        created_at=caller.at,
        active_at=caller.at,
        bundle=bundle,
    )
    found = db.scalar(made.on_conflict_do_nothing().returning(session.c.id))
    return found or str(db.scalar(keyed))  # a retry that ran beside this request got there first


def describe(head: SessionRow, caller: Caller) -> SessionInfo:
    flagged = head.first_flagged is not None or bool(head.flagged_elsewhere)
    return SessionInfo.model_validate(
        {
            **head._mapping,
            "date": head.held_at,
            "turns": head.length,
            "model_version": head.bundle,
            "reanalysing": head.next_bundle is not None,
            "open_flag": None if caller.role == "service" else flagged,
            "archive": head.lane == "bulk",
            "audio": _audio(head),
            "unreliable": head.unreliable.splitlines(),
            "notes": [] if caller.role == "service" else head.notes.splitlines(),
        }
    )


def _audio(head: SessionRow) -> AudioInfo | None:
    if head.sound_state is None:
        return None
    return AudioInfo(
        state=head.sound_state,
        error=head.sound_error,
        seconds=head.sound_seconds,
        transcribed=head.sound_cursor / RATE,
        kept=head.sound_kept,
    )


def _require_consent(db: Connection, client_id: str) -> None:
    rows = tables.consent.c
    agreed = db.scalar(
        select(rows.granted).where(rows.client_id == client_id, rows.purpose == "analysis")
    )
    if agreed is None:
        raise HTTPException(
            403,
            "this client's consent to analysis is not on record: ask them, and then record it on "
            'the Clients page, or send it as "consent": ["analysis"] (replay: --consent analysis)',
        )
    if not agreed:
        raise HTTPException(
            403,
            "this client has refused or withdrawn consent to analysis: if they now agree, their "
            "therapist or supervisor must record that on the Clients page",
        )


def _refuse_erased(db: Connection, new: NewSession, therapist: str, is_new: bool) -> None:
    """A sender that retries, or an archive that is replayed again, must not undo an erasure."""
    if new.key and erasure.is_buried(db, erasure.mark(new.client or therapist, new.key)):
        raise HTTPException(410, "this session was erased, and is not taken again")
    if new.client and is_new and erasure.is_buried(db, erasure.mark(new.client)):
        raise HTTPException(
            410, "this client was erased: if they have come back, add them on the Clients page"
        )


def _may_share(db: Connection, caller: Caller, client_id: str) -> bool:
    mine = select(exists().where(client.c.id == client_id, MY_CLIENT))
    return caller.role == "service" or bool(db.scalar(mine, caller.terms))


def _stable_id(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=16).hexdigest()
