"""Who is calling, and what they may see. Every access rule is here."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy import (
    ColumnElement,
    Connection,
    Double,
    Select,
    String,
    Table,
    bindparam,
    or_,
    select,
    true,
    update,
)

from sessionlens_common.store.reading import HEADER
from sessionlens_common.store.recording import SessionRow
from sessionlens_common.store.tables import account, client, oversight, session, supervision, token
from sessionlens_gateway.platform import Platform, Wired
from sessionlens_gateway.schemas import Role

CLINICIANS: tuple[Role, ...] = ("therapist", "supervisor")


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role
    token_id: str
    at: float
    live_view: bool = False
    # For the audit trail: the clients and sessions that the request reached, and what it chose.
    saw: set[tuple[str, str | None]] = field(default_factory=set)
    chose: list[str] = field(default_factory=list)

    @property
    def terms(self) -> dict[str, Any]:
        """The values that the conditions below are run with."""
        return {"me": self.name, "now": self.at}


_me, _now = bindparam("me", type_=String), bindparam("now", type_=Double)


def _assigned(table: Table, column: str) -> Select[Any]:
    in_force = table.c.until.is_(None) | (table.c.until > _now)
    return select(table.c[column]).where(table.c.supervisor == _me, in_force)


SUPERVISEES = _assigned(supervision, "therapist")
MY_CLIENT = or_(
    client.c.therapist == _me,
    client.c.therapist.in_(SUPERVISEES),
    client.c.id.in_(_assigned(oversight, "client_id")),
)
MY_SESSION = or_(session.c.therapist == _me, session.c.therapist.in_(SUPERVISEES), MY_CLIENT)
_SENT_BY_ME = session.c.created_by == _me

_one = session.c.id == bindparam("sid")
_plain = select(session).join_from(session, client, client.c.id == session.c.client_id)
_locking = _plain.with_for_update(of=session, key_share=True)
_HEADERS = {False: HEADER.where(_one, MY_SESSION), True: HEADER.where(_one, _SENT_BY_ME)}
_LOCKS = {False: _locking.where(_one, MY_SESSION), True: _locking.where(_one, _SENT_BY_ME)}
_HOLDER = (
    select(*account.c["name", "role", "live_view"], *token.c["id", "purpose", "used_at"])
    .join_from(token, account)
    .where(token.c.digest == bindparam("digest"), account.c.closed_at.is_(None))
)


def header(db: Connection, caller: Caller, sid: str) -> SessionRow:
    """A session that the caller may see. Any other is reported as not existing."""
    return _found(db, _HEADERS[caller.role == "service"], caller, sid)


def lock(db: Connection, caller: Caller, sid: str) -> SessionRow:
    """As `header`, holding the session against other writers until the transaction ends."""
    return _found(db, _LOCKS[caller.role == "service"], caller, sid)


def _found(db: Connection, query: Select[Any], caller: Caller, sid: str) -> SessionRow:
    row = db.execute(query, caller.terms | {"sid": sid}).one_or_none()
    if row is None:
        raise HTTPException(404, "no such session")
    caller.saw.add((row.client_id, row.id))
    return row


def known_to(caller: Caller) -> ColumnElement[bool]:
    return true() if caller.role == "administrator" else MY_CLIENT


def lock_client(db: Connection, caller: Caller, client_id: str) -> SessionRow:
    """A client whose record the caller may see. An administrator sees all, but no speech."""
    query = select(client).where(client.c.id == client_id, known_to(caller))
    row = db.execute(query.with_for_update(key_share=True), caller.terms).one_or_none()
    if row is None:
        raise HTTPException(404, "no such client")
    caller.saw.add((client_id, None))
    return row


def require_own_or_supervised(db: Connection, caller: Caller, therapist: str) -> None:
    if therapist not in (caller.name, *db.scalars(SUPERVISEES, caller.terms)):
        raise HTTPException(403, "this is for the therapist and their supervisors")


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def authenticate(platform: Platform, secret: str, *roles: Role, active: bool = True) -> Caller:
    """Asks the store every time, so that closing an account or revoking a token acts at once."""
    now, idle = platform.store.now(), 60 * platform.settings.idle_minutes
    with platform.store.read() as db:
        held = db.execute(_HOLDER, {"digest": digest(secret)}).one_or_none()
    if held is None or (held.purpose is None and now - held.used_at > idle):
        raise HTTPException(401, "log in, or send a valid token", {"WWW-Authenticate": "Bearer"})
    _require_role(held.role, roles)
    if active and now - held.used_at > idle / 30:  # not a write for every request
        with platform.store.write() as db:
            db.execute(update(token).where(token.c.id == held.id).values(used_at=now))
    return Caller(held.name, held.role, held.id, now, held.live_view)


def _require_role(role: Role, roles: tuple[Role, ...]) -> None:
    if roles and role not in roles:
        raise HTTPException(403, f"this is for the role {' or '.join(roles)}")


def _having(*roles: Role) -> Callable[..., Caller]:
    def caller(
        platform: Wired,
        request: Request,
        given: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())],
    ) -> Caller:
        # A page that refreshes itself must not keep an unattended screen logged in.
        active = "unattended" not in request.headers
        found = request.state.caller = authenticate(platform, given.credentials, active=active)
        _require_role(found.role, roles)
        return found

    return caller


Anybody = Annotated[Caller, Depends(_having())]
Clinician = Annotated[Caller, Depends(_having(*CLINICIANS))]
Supervisor = Annotated[Caller, Depends(_having("supervisor"))]
Administrator = Annotated[Caller, Depends(_having("administrator"))]
Staff = Annotated[Caller, Depends(_having(*CLINICIANS, "administrator"))]
Custodian = Annotated[Caller, Depends(_having("supervisor", "administrator"))]
Sender = Annotated[Caller, Depends(_having(*CLINICIANS, "service"))]
Operator = Annotated[Caller, Depends(_having("administrator", "service"))]
