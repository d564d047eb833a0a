"""Passwords, tokens and the limit on guessing."""

import secrets
import threading
from contextlib import suppress
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from fastapi import HTTPException
from sqlalchemy import Connection, delete, select

from sessionlens_common.errors import UserError
from sessionlens_common.store import Store, upsert
from sessionlens_common.store.recording import new_id
from sessionlens_common.store.tables import account, attempt, token
from sessionlens_gateway.access import digest
from sessionlens_gateway.schemas import Secret

SHORTEST_PASSWORD = 12
MOST_FAILURES = 5
LOCKOUT_SECONDS = 15 * 60

_hasher = PasswordHasher()
_hashing = threading.Lock()  # each hash takes 64 MB


def hash_password(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise UserError(f"a password needs at least {SHORTEST_PASSWORD} characters")
    with _hashing:
        return _hasher.hash(password)


def check_password(store: Store, name: str, password: str) -> None:
    """An unknown name takes as long, and locks as soon, as a known one."""
    now = store.now()
    with store.write() as db:
        # Counted before it is checked, so that guesses sent together cannot pass the limit.
        db.execute(delete(attempt).where(attempt.c.since <= now - LOCKOUT_SECONDS))
        counted = (
            upsert(db.dialect.name, attempt)
            .values(name_digest=digest(name), failures=1, since=now)
            .on_conflict_do_update(attempt.primary_key, set_={"failures": attempt.c.failures + 1})
        )
        failures, since = db.execute(counted.returning(attempt.c.failures, attempt.c.since)).one()
        is_open = (account.c.name == name, account.c.closed_at.is_(None))
        known = db.scalar(select(account.c.password_hash).where(*is_open))
    if failures > MOST_FAILURES:
        wait = {"Retry-After": str(int(since + LOCKOUT_SECONDS - now) + 1)}
        raise HTTPException(429, "too many failed logins: try again later", wait)

    against, right = known or _decoy(), False
    with _hashing, suppress(VerificationError):
        right = _hasher.verify(against, password)
    if not right:
        raise HTTPException(401, "wrong name or password")
    with store.write() as db:
        forget_failures(db, name)


def forget_failures(db: Connection, name: str) -> None:
    db.execute(delete(attempt).where(attempt.c.name_digest == digest(name)))


def issue(db: Connection, name: str, purpose: str | None, now: float) -> Secret:
    made = Secret(id=new_id(), token=secrets.token_urlsafe(32))
    db.execute(
        token.insert().values(
            id=made.id, digest=digest(made.token), account=name, purpose=purpose, used_at=now
        )
    )
    return made


@cache
def _decoy() -> str:
    return hash_password(secrets.token_urlsafe(32))
