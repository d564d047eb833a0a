"""Who is calling, and what they may see. Every access rule is here."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy import Connection, Double, Select, String, Table, bindparam, or_, select, update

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
    select(account.c.name, account.c.role, token.c.id, token.c.purpose, token.c.used_at)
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
    return row


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def authenticate(platform: Platform, secret: str, *roles: Role, active: bool = True) -> Caller:
    """Asks the store every time, so that closing an account or revoking a token acts at once."""
    now, idle = platform.store.now(), 60 * platform.settings.idle_minutes
    with platform.store.read() as db:
        held = db.execute(_HOLDER, {"digest": digest(secret)}).one_or_none()
    if held is None or (held.purpose is None and now - held.used_at > idle):
        raise HTTPException(401, "log in, or send a valid token", {"WWW-Authenticate": "Bearer"})
    if roles and held.role not in roles:
        raise HTTPException(403, f"this is for the role {' or '.join(roles)}")
    if active and now - held.used_at > idle / 30:  # not a write for every request
        with platform.store.write() as db:
            db.execute(update(token).where(token.c.id == held.id).values(used_at=now))
    return Caller(held.name, held.role, held.id, now)


def _having(*roles: Role) -> Callable[..., Caller]:
    def caller(
        platform: Wired, given: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]
    ) -> Caller:
        return authenticate(platform, given.credentials, *roles)

    return caller


Anybody = Annotated[Caller, Depends(_having())]
Clinician = Annotated[Caller, Depends(_having(*CLINICIANS))]
Supervisor = Annotated[Caller, Depends(_having("supervisor"))]
Administrator = Annotated[Caller, Depends(_having("administrator"))]
Staff = Annotated[Caller, Depends(_having(*CLINICIANS, "administrator"))]
Sender = Annotated[Caller, Depends(_having(*CLINICIANS, "service"))]
Operator = Annotated[Caller, Depends(_having("administrator", "service"))]
