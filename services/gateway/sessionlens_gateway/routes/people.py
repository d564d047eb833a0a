"""Accounts, clients, and who supervises whom. Nothing here returns speech."""

from fastapi import APIRouter, HTTPException
from sqlalchemy import ColumnElement, Connection, delete, select, true, update

from sessionlens_common.store.tables import account, client, oversight, supervision
from sessionlens_gateway import accounts
from sessionlens_gateway.access import CLINICIANS, MY_CLIENT, Administrator, Caller, Staff
from sessionlens_gateway.platform import Wired
from sessionlens_gateway.schemas import (
    AccountInfo,
    ClientInfo,
    Closure,
    Cover,
    Id,
    Limit,
    NameInPath,
    NewAccount,
    Offset,
    SupervisionInfo,
    Transfer,
)

router = APIRouter(tags=["people"])


@router.post("/accounts", status_code=201)
def create_account(platform: Wired, _: Administrator, new: NewAccount) -> AccountInfo:
    accounts.create(platform.store, new)
    return AccountInfo(name=new.name, role=new.role)


@router.get("/accounts")
def list_accounts(platform: Wired, _: Administrator) -> list[AccountInfo]:
    with platform.store.read() as db:
        rows = db.execute(select(account).order_by(account.c.name))
        return [AccountInfo(**row) for row in rows.mappings()]


@router.post("/accounts/{name}/close", status_code=204)
def close_account(platform: Wired, caller: Administrator, name: NameInPath, how: Closure) -> None:
    with platform.store.write() as db:
        accounts.close(db, name, how.successor, caller.at)


@router.get("/supervisions")
def list_supervisions(platform: Wired, _: Administrator) -> list[SupervisionInfo]:
    with platform.store.read() as db:
        rows = db.execute(select(supervision).order_by(*supervision.primary_key))
        return [SupervisionInfo(**row) for row in rows.mappings()]


@router.put("/accounts/{name}/supervisors/{supervisor}", status_code=204)
def supervise_therapist(
    platform: Wired, _: Administrator, name: NameInPath, supervisor: NameInPath, cover: Cover
) -> None:
    with platform.store.write() as db:
        accounts.require_open(db, name, *CLINICIANS)
        accounts.assign(db, supervision, cover.until, supervisor=supervisor, therapist=name)


@router.delete("/accounts/{name}/supervisors/{supervisor}", status_code=204)
def stop_supervising_therapist(
    platform: Wired, _: Administrator, name: NameInPath, supervisor: NameInPath
) -> None:
    pair = (supervision.c.therapist == name, supervision.c.supervisor == supervisor)
    with platform.store.write() as db:
        if not db.execute(delete(supervision).where(*pair)).rowcount:
            raise HTTPException(404, "no such supervision")


@router.get("/clients")
def list_clients(
    platform: Wired, caller: Staff, offset: Offset = 0, limit: Limit = 100
) -> list[ClientInfo]:
    page = select(client).where(_known_to(caller)).order_by(client.c.reference, client.c.id)
    with platform.store.read() as db:
        rows = db.execute(page.offset(offset).limit(limit), caller.terms).mappings()
        found = {row["id"]: ClientInfo(**row, supervisors=[]) for row in rows}
        in_force = oversight.c.until.is_(None) | (oversight.c.until > caller.at)
        for duty in db.execute(select(oversight).where(oversight.c.client_id.in_(found), in_force)):
            found[duty.client_id].supervisors.append(duty.supervisor)
    return list(found.values())


@router.put("/clients/{client_id}/therapist", status_code=204)
def transfer_client(platform: Wired, _: Administrator, client_id: Id, to: Transfer) -> None:
    with platform.store.write() as db:
        _require_client(db, client_id)
        accounts.require_open(db, to.therapist, *CLINICIANS)
        db.execute(update(client).where(client.c.id == client_id).values(therapist=to.therapist))


@router.put("/clients/{client_id}/supervisors/{supervisor}", status_code=204)
def supervise_client(
    platform: Wired, _: Administrator, client_id: Id, supervisor: NameInPath, cover: Cover
) -> None:
    """Give one client a second supervisor, or with `until` a cover."""
    with platform.store.write() as db:
        _require_client(db, client_id)
        accounts.assign(db, oversight, cover.until, supervisor=supervisor, client_id=client_id)


@router.delete("/clients/{client_id}/supervisors/{supervisor}", status_code=204)
def stop_supervising_client(
    platform: Wired, _: Administrator, client_id: Id, supervisor: NameInPath
) -> None:
    pair = (oversight.c.client_id == client_id, oversight.c.supervisor == supervisor)
    with platform.store.write() as db:
        if not db.execute(delete(oversight).where(*pair)).rowcount:
            raise HTTPException(404, "no such supervision")


def _known_to(caller: Caller) -> ColumnElement[bool]:
    return true() if caller.role == "administrator" else MY_CLIENT


def _require_client(db: Connection, client_id: str) -> None:
    if db.scalar(select(client.c.id).where(client.c.id == client_id)) is None:
        raise HTTPException(404, "no such client")
