"""Logging in and out, passwords and service tokens."""

from fastapi import APIRouter, HTTPException, Request
from sqlalchemy import delete, select, update

from sessionlens_common.store.tables import account, token
from sessionlens_gateway import accounts, credentials
from sessionlens_gateway.access import CLINICIANS, Anybody, Caller, Staff
from sessionlens_gateway.platform import Wired
from sessionlens_gateway.schemas import (
    AccountInfo,
    Id,
    Login,
    NameInPath,
    NewToken,
    PasswordChange,
    Secret,
    TokenInfo,
)

router = APIRouter(tags=["logins"])


@router.post("/login")
def log_in(platform: Wired, request: Request, login: Login) -> Secret:
    store = platform.store
    with store.read() as db:  # for the audit trail; what is not a name may be a password
        request.state.name = db.scalar(select(account.c.name).where(account.c.name == login.name))
    credentials.check_password(store, login.name, login.password.get_secret_value())
    idle_since = store.now() - 60 * platform.settings.idle_minutes
    with store.write() as db:
        db.execute(delete(token).where(token.c.purpose.is_(None), token.c.used_at < idle_since))
        return credentials.issue(db, login.name, None, store.now())


@router.post("/logout", status_code=204)
def log_out(platform: Wired, caller: Anybody) -> None:
    with platform.store.write() as db:
        db.execute(delete(token).where(token.c.id == caller.token_id))


@router.get("/me")
def me(platform: Wired, caller: Anybody) -> AccountInfo:
    with platform.store.read() as db:
        own = select(account).where(account.c.name == caller.name)
        return AccountInfo(**db.execute(own).mappings().one())


@router.put("/accounts/{name}/password", status_code=204)
def set_password(platform: Wired, caller: Staff, name: NameInPath, change: PasswordChange) -> None:
    """Your own, or as an administrator anybody's. It ends the account's other logins and tokens."""
    _require_own(caller, name)
    if name == caller.name:
        current = change.current.get_secret_value() if change.current else ""
        credentials.check_password(platform.store, name, current)
    hashed = credentials.hash_password(change.password.get_secret_value())
    with platform.store.write() as db:
        accounts.require_open(db, name, *CLINICIANS, "administrator")
        db.execute(update(account).where(account.c.name == name).values(password_hash=hashed))
        db.execute(delete(token).where(token.c.account == name, token.c.id != caller.token_id))
        credentials.forget_failures(db, name)


@router.post("/accounts/{name}/tokens", status_code=201)
def create_token(platform: Wired, caller: Staff, name: NameInPath, new: NewToken) -> Secret:
    """A token that lasts until it is revoked: your own, or as an administrator a service's."""
    _require_own(caller, name)
    with platform.store.write() as db:
        if name != caller.name and accounts.require_open(db, name) != "service":
            raise HTTPException(403, "an administrator makes tokens for service accounts only")
        return credentials.issue(db, name, new.purpose, caller.at)


@router.get("/accounts/{name}/tokens")
def list_tokens(platform: Wired, caller: Staff, name: NameInPath) -> list[TokenInfo]:
    _require_own(caller, name)
    lasting = select(token).where(token.c.account == name, token.c.purpose.is_not(None))
    with platform.store.read() as db:
        return [TokenInfo(**row) for row in db.execute(lasting).mappings()]


@router.delete("/accounts/{name}/tokens/{token_id}", status_code=204)
def revoke_token(platform: Wired, caller: Staff, name: NameInPath, token_id: Id) -> None:
    _require_own(caller, name)
    revoked = delete(token).where(token.c.account == name, token.c.id == token_id)
    with platform.store.write() as db:
        if not db.execute(revoked).rowcount:
            raise HTTPException(404, "no such token")


def _require_own(caller: Caller, name: str) -> None:
    if name != caller.name and caller.role != "administrator":
        raise HTTPException(403, "only an administrator manages another account")
