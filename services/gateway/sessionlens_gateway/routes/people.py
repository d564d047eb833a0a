"""Accounts, and who answers for whom. Nothing here returns speech."""

from fastapi import APIRouter, HTTPException
from pydantic import Field
from sqlalchemy import delete, select, update

from sessionlens_common.codes import SUBSCALES
from sessionlens_common.errors import UserError
from sessionlens_common.store.tables import account, client, oversight, supervision
from sessionlens_gateway import access, accounts
from sessionlens_gateway.access import CLINICIANS, Administrator, Staff
from sessionlens_gateway.platform import Wired
from sessionlens_gateway.schemas import (
    AccountInfo,
    Closure,
    Cover,
    Email,
    Id,
    Input,
    NameInPath,
    NewAccount,
    Short,
    SupervisionInfo,
    Transfer,
)

router = APIRouter(tags=["people"])


@router.post("/accounts", status_code=201)
def create_account(platform: Wired, _: Administrator, new: NewAccount) -> AccountInfo:
    accounts.create(platform.store, new)
    return AccountInfo(name=new.name, role=new.role, email=new.email)


@router.get("/accounts")
def list_accounts(platform: Wired, _: Administrator) -> list[AccountInfo]:
    with platform.store.read() as db:
        rows = db.execute(select(account).order_by(account.c.name))
        return [AccountInfo(**row) for row in rows.mappings()]


class Profile(Input):
    """Only the fields that are sent change."""

    email: Email | None = Field(default=None, description="Set by its owner or an administrator.")
    orientation: Short | None = Field(default=None, description="An approach's name.")
    live_view: bool = Field(default=False, description="Set by a supervisor or an administrator.")


@router.patch("/accounts/{name}", status_code=204)
def change_account(platform: Wired, caller: Staff, name: NameInPath, profile: Profile) -> None:
    changes = profile.model_dump(exclude_unset=True)
    if profile.orientation not in (None, *SUBSCALES, "integrative"):
        raise UserError(f"an orientation is one of {', '.join(SUBSCALES)} or integrative")
    with platform.store.write() as db:
        if caller.role != "administrator":
            access.require_own_or_supervised(db, caller, name)
            if "live_view" in changes and caller.role != "supervisor":
                raise HTTPException(403, "a supervisor switches the live view on")
            if "email" in changes and name != caller.name:
                raise HTTPException(403, "an administrator changes another account's address")
        accounts.require_open(db, name)
        if changes:
            caller.chose.extend(changes)
            db.execute(update(account).where(account.c.name == name).values(changes))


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


@router.put("/clients/{client_id}/therapist", status_code=204)
def transfer_client(platform: Wired, caller: Administrator, client_id: Id, to: Transfer) -> None:
    with platform.store.write() as db:
        access.lock_client(db, caller, client_id)
        accounts.require_open(db, to.therapist, *CLINICIANS)
        db.execute(update(client).where(client.c.id == client_id).values(therapist=to.therapist))


@router.put("/clients/{client_id}/supervisors/{supervisor}", status_code=204)
def supervise_client(
    platform: Wired, caller: Administrator, client_id: Id, supervisor: NameInPath, cover: Cover
) -> None:
    """Give one client a second supervisor, or with `until` a cover."""
    with platform.store.write() as db:
        access.lock_client(db, caller, client_id)
        accounts.assign(db, oversight, cover.until, supervisor=supervisor, client_id=client_id)


@router.delete("/clients/{client_id}/supervisors/{supervisor}", status_code=204)
def stop_supervising_client(
    platform: Wired, caller: Administrator, client_id: Id, supervisor: NameInPath
) -> None:
    pair = (oversight.c.client_id == client_id, oversight.c.supervisor == supervisor)
    with platform.store.write() as db:
        if not db.execute(delete(oversight).where(*pair)).rowcount:
            raise HTTPException(404, "no such supervision")
