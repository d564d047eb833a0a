"""Clients: their consent, the names to hide, and legal holds. Nothing here returns speech."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field
from sqlalchemy import Connection, select, update

from sessionlens_common.errors import Conflict
from sessionlens_common.store import consent, erasure, tables, upsert
from sessionlens_common.store.consent import Purpose
from sessionlens_common.store.recording import SessionRow, new_id
from sessionlens_common.store.tables import client, oversight
from sessionlens_gateway import access, accounts
from sessionlens_gateway.access import CLINICIANS, Administrator, Caller, Clinician, Staff
from sessionlens_gateway.platform import Wired
from sessionlens_gateway.schemas import ClientInfo, ConsentInfo, Id, Input, Name, Offset, Short

router = APIRouter(prefix="/clients", tags=["clients"])


class NewClient(Input):
    reference: Short = Field(description="The clinic's reference, ideally not a name.")
    therapist: Name | None = Field(default=None, description="By default, you.")


class Decision(Input):
    granted: bool


class Names(Input):
    names: list[Short] = Field(max_length=200)


class Hold(Input):
    held: bool


@router.post("", status_code=201)
def create_client(platform: Wired, caller: Staff, new: NewClient) -> ClientInfo:
    """So that consent, or a refusal, is on record before the first session."""
    row = {"id": new_id(), "reference": new.reference, "therapist": new.therapist or caller.name}
    with platform.store.write() as db:
        if caller.role != "administrator":
            access.require_own_or_supervised(db, caller, row["therapist"])
        accounts.require_open(db, row["therapist"], *CLINICIANS)
        insert = upsert(db.dialect.name, client).values(row).on_conflict_do_nothing()
        if db.scalar(insert.returning(client.c.id)) is None:
            raise Conflict("a client has this reference already")
        return describe(db, caller, [access.lock_client(db, caller, row["id"])])[0]


@router.get("")
def list_clients(
    platform: Wired,
    caller: Staff,
    offset: Offset = 0,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
) -> list[ClientInfo]:
    order = (client.c.reference.is_(None), client.c.reference, client.c.id)
    page = select(client).where(access.known_to(caller)).order_by(*order)
    with platform.store.read() as db:
        return describe(
            db, caller, list(db.execute(page.offset(offset).limit(limit), caller.terms))
        )


@router.put("/{client_id}/consent/{purpose}", status_code=204)
def record_consent(
    platform: Wired, caller: Staff, client_id: Id, purpose: Purpose, decision: Decision
) -> None:
    """Withdrawing `analysis` ends their sessions at once, and `audio` deletes their recordings."""
    agreed = decision.granted
    names = [] if agreed else [erasure.refusal(client_id, purpose, caller.at)]
    caller.chose.append("granted" if agreed else "withdrawn")
    with platform.store.write() as db:
        access.lock_client(db, caller, client_id)
        events = consent.record(db, client_id, purpose, agreed, caller.name, caller.at)
        erasure.bury(db, names)
    platform.dispatch(events)
    erasure.Ledger(platform.settings.data).write(names)
    platform.store.scrub()


@router.put("/{client_id}/names", status_code=204)
def set_names(platform: Wired, caller: Clinician, client_id: Id, known: Names) -> None:
    """The client's own name, and those of the people in their life, to hide in exports."""
    lines = "\n".join(" ".join(name.split()) for name in known.names)
    with platform.store.write() as db:
        access.lock_client(db, caller, client_id)
        db.execute(update(client).where(client.c.id == client_id).values(names=lines))


@router.put("/{client_id}/hold", status_code=204)
def set_legal_hold(platform: Wired, caller: Administrator, client_id: Id, hold: Hold) -> None:
    """While it lasts, neither erasure nor retention deletes anything of theirs."""
    caller.chose.append("held" if hold.held else "released")
    with platform.store.write() as db:
        access.lock_client(db, caller, client_id)
        db.execute(update(client).where(client.c.id == client_id).values(legal_hold=hold.held))
        consent.drop_unwanted_audio(db, client_id)
    platform.store.scrub()


def describe(db: Connection, caller: Caller, rows: list[SessionRow]) -> list[ClientInfo]:
    found = {}
    for row in rows:
        names = [] if caller.role == "administrator" else row.names.splitlines()
        found[row.id] = ClientInfo(**{**row._mapping, "names": names}, supervisors=[], consent={})
    in_force = oversight.c.until.is_(None) | (oversight.c.until > caller.at)
    for duty in db.execute(select(oversight).where(oversight.c.client_id.in_(found), in_force)):
        found[duty.client_id].supervisors.append(duty.supervisor)
    decisions = select(tables.consent).where(tables.consent.c.client_id.in_(found))
    for decision in db.execute(decisions).mappings():
        found[decision["client_id"]].consent[decision["purpose"]] = ConsentInfo(**decision)
    return list(found.values())
