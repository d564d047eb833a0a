"""Erasing a client or a session, so that nothing brings them back.

Each erasure, and each withdrawal of consent, leaves a tombstone. The ledger keeps a copy of them
outside the database, an empty file each, and applies those that a restored backup lacks.
"""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import cast

from sqlalchemy import Connection, delete, exists, select

from sessionlens_common.errors import UserError
from sessionlens_common.store import Store, consent, tables, upsert
from sessionlens_common.store.consent import PURPOSES, Purpose
from sessionlens_common.store.tables import client, session, tombstone

_NAME = re.compile(
    rf"(client|session|mark)\.[0-9a-f]{{32}}|refusal\.[0-9a-f]{{32}}\.({'|'.join(PURPOSES)})\.\d+"
)


def mark(reference: str | None, key: str | None = None) -> str:
    """Knows an erased client, or their session, again. It is slow, since it may hide a name."""
    known_by = ascii((reference and reference.casefold(), key)).encode()
    return f"mark.{hashlib.pbkdf2_hmac('sha256', known_by, b'erased', 10_000, 16).hex()}"


def refusal(client_id: str, purpose: Purpose, now: float) -> str:
    return f"refusal.{client_id}.{purpose}.{int(now * 1000) + 1}"


def is_buried(db: Connection, name: str) -> bool:
    return bool(db.scalar(select(exists().where(tombstone.c.name == name))))


def bury(db: Connection, names: Iterable[str]) -> None:
    if rows := [{"name": name} for name in names]:
        db.execute(upsert(db.dialect.name, tombstone).on_conflict_do_nothing(), rows)


def erase_session(db: Connection, sid: str) -> list[str]:
    """Gives the tombstones, which the caller writes to the ledger."""
    known = select(client.c.reference, *session.c["therapist", "key"]).join_from(session, client)
    names = [f"session.{sid}"]
    for reference, therapist, key in db.execute(known.where(session.c.id == sid)).all():
        names += [mark(reference or therapist, key)] if key else []
    db.execute(delete(session).where(session.c.id == sid))
    bury(db, names)
    return names


def erase_client(db: Connection, client_id: str) -> list[str]:
    held = consent.lock_client(db, client_id)
    theirs = select(session.c.id).where(session.c.client_id == client_id).order_by(session.c.id)
    names = [name for sid in db.scalars(theirs).all() for name in erase_session(db, sid)]
    db.execute(delete(client).where(client.c.id == client_id))
    names.append(f"client.{client_id}")
    if held is not None and held.reference:
        names.append(mark(held.reference))
    bury(db, names)
    return names


class Ledger:
    def __init__(self, beside: Path) -> None:
        self.folder = beside / "erasures"

    def names(self) -> set[str]:
        return {file.name for file in self.folder.glob("*") if _NAME.fullmatch(file.name)}

    def write(self, names: Iterable[str]) -> None:
        try:
            for name in names:
                self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.folder.mkdir(mode=0o700, exist_ok=True)
                (self.folder / name).touch(mode=0o600)
        except OSError as error:
            raise UserError(f"cannot write to {self.folder}: {error.strerror}") from None

    def reconcile(self, store: Store) -> int:
        """Make the database and the folder agree, and count what the database had missed."""
        filed = self.names()
        with store.read() as db:
            stored = set(db.scalars(select(tombstone.c.name)))
        if missed := sorted(filed - stored):
            with store.write() as db:
                apply(db, missed)
            store.scrub(rebuild=True)
        self.write(stored - filed)
        return len(missed)


def apply(db: Connection, names: list[str]) -> None:
    for name in names:
        kind, subject, *rest = name.split(".")
        if kind == "client":
            erase_client(db, subject)
        elif kind == "session":
            erase_session(db, subject)
        elif kind == "refusal" and consent.lock_client(db, subject):
            purpose, at, rows = cast(Purpose, rest[0]), int(rest[1]) / 1000, tables.consent.c
            later = (rows.client_id == subject, rows.purpose == purpose, rows.recorded_at > at)
            if not db.scalar(select(exists().where(*later))):
                consent.record(db, subject, purpose, False, None, at)
    bury(db, names)
