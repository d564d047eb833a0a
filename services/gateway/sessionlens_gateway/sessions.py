"""Opening a session for the right client, and describing one."""

import hashlib

from fastapi import HTTPException
from sqlalchemy import Connection, exists, select

from sessionlens_common.errors import Conflict, UserError
from sessionlens_common.store import upsert
from sessionlens_common.store.recording import SessionRow, new_id
from sessionlens_common.store.tables import client, session
from sessionlens_gateway import accounts
from sessionlens_gateway.access import CLINICIANS, MY_CLIENT, SUPERVISEES, Caller
from sessionlens_gateway.schemas import NewSession, SessionInfo


def open_session(db: Connection, caller: Caller, new: NewSession, bundle: str) -> str:
    """The id of a new session, or of the one that this client has under this key."""
    therapist = new.therapist or caller.name
    if caller.role == "service" and new.therapist is None:
        raise UserError("name the therapist's account")
    if caller.role != "service" and therapist not in (
        caller.name,
        *db.scalars(SUPERVISEES, caller.terms),
    ):
        raise HTTPException(403, "a session is your own or a supervisee's")

    # A session without a client has one of its own, which a retry must find again.
    anonymous = new.client is None and new.key is not None
    client_id = _stable_id(therapist, new.key) if anonymous else new_id()
    known = client.c.reference == new.client if new.client else client.c.id == client_id
    keyed = select(session.c.id).join(client).where(known, session.c.key == new.key)
    found: str | None = db.scalar(keyed) if new.key else None
    if found:
        return found

    accounts.require_open(db, therapist, *CLINICIANS)
    first = {"id": client_id, "reference": new.client, "therapist": therapist}
    db.execute(upsert(db.dialect.name, client).values(first).on_conflict_do_nothing())
    theirs = db.execute(select(client).where(known)).one()
    if theirs.therapist != therapist and not (
        new.shared_client and _may_share(db, caller, theirs.id)
    ):
        # Two therapists can each have a "Client 1", and must not get to read each other's.
        raise Conflict(
            "another therapist has a client with this reference: choose another reference, or if "
            "it is the same person, have a supervisor or service send it as a shared client"
        )

    made = upsert(db.dialect.name, session).values(
        **new.model_dump(include={"key", "condition", "emphasis", "number"}),
        id=new_id(),
        client_id=theirs.id,
        therapist=therapist,
        created_by=caller.name,
        lane="bulk" if new.archive else "live",
        held_at=accounts.seconds(new.date) if new.date or new.archive else caller.at,
        created_at=caller.at,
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
        }
    )


def _may_share(db: Connection, caller: Caller, client_id: str) -> bool:
    mine = select(exists().where(client.c.id == client_id, MY_CLIENT))
    return caller.role == "service" or bool(db.scalar(mine, caller.terms))


def _stable_id(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=16).hexdigest()
