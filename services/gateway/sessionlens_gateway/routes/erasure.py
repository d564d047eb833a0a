"""Erasing a client or a session."""

import json
from collections.abc import Collection

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field
from sqlalchemy import Connection, select

from sessionlens_common.errors import Conflict, UserError
from sessionlens_common.store import consent, erasure
from sessionlens_common.store.tables import audit, session
from sessionlens_gateway import access, digests
from sessionlens_gateway.access import Custodian
from sessionlens_gateway.platform import Platform, Wired
from sessionlens_gateway.schemas import Id, Input, Short

router = APIRouter(tags=["erasure"])


class Confirmation(Input):
    confirm: Short = Field(description="The client's reference, or the id of what is erased.")


class Erased(BaseModel):
    sessions: list[str]
    bundles: list[str] = Field(description="Installed, and trained on them: train these anew.")
    exports: int = Field(
        description="Copies that left through an export, which erasure cannot reach."
    )


@router.post("/clients/{client_id}/erase")
def erase_client(platform: Wired, caller: Custodian, client_id: Id, sure: Confirmation) -> Erased:
    with platform.store.write() as db:
        theirs = access.lock_client(db, caller, client_id)
        _require_allowed(sure, theirs.legal_hold, client_id, theirs.reference)
        ids = db.scalars(select(session.c.id).where(session.c.client_id == client_id)).all()
        erased = _account_for(platform, db, ids)
        names = erasure.erase_client(db, client_id)
    caller.saw.update((client_id, sid) for sid in ids)
    _finish(platform, names)
    return erased


@router.post("/sessions/{sid}/erase")
def erase_session(platform: Wired, caller: Custodian, sid: Id, sure: Confirmation) -> Erased:
    with platform.store.write() as db:
        if caller.role != "administrator":
            access.header(db, caller, sid)
        client_id = db.scalar(select(session.c.client_id).where(session.c.id == sid))
        if client_id is None or (theirs := consent.lock_client(db, client_id)) is None:
            raise HTTPException(404, "no such session")
        _require_allowed(sure, theirs.legal_hold, sid, theirs.reference)
        erased = _account_for(platform, db, [sid])
        names = erasure.erase_session(db, sid)
        digests.watch_trend(db, client_id)
    caller.saw.add((client_id, sid))
    _finish(platform, names)
    return erased


def _require_allowed(sure: Confirmation, held: bool, *names: str | None) -> None:
    if held:
        raise Conflict(
            "this client's record is under a legal hold, which an administrator can lift"
        )
    if sure.confirm not in names:
        raise UserError(
            "nothing was erased: confirm with the client's reference, exactly as stored"
        )


def _account_for(platform: Platform, db: Connection, ids: Collection[str]) -> Erased:
    bundles = [
        version
        for version, bundle in platform.catalog.bundles.items()
        if any(
            set(json.loads(listed.read_bytes())).intersection(ids)
            for listed in bundle.path.glob("*/trained_on.json")
        )
    ]
    left = (audit.c.session_id.in_(ids), audit.c.action == "export", audit.c.status == 200)
    exports = len(db.execute(select(audit.c.at).where(*left).distinct()).all())
    return Erased(sessions=list(ids), bundles=bundles, exports=exports)


def _finish(platform: Platform, names: list[str]) -> None:
    platform.store.scrub(rebuild=True)
    erasure.Ledger(platform.settings.data).write(names)
