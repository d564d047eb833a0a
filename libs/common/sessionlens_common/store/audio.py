"""A session's sound, as numbered chunks, and the leased job that transcribes it.

Whoever changes a recording holds its session's row lock.
"""

import io
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Row, delete, exists, func, select, update

from sessionlens_common.store import Store, recording
from sessionlens_common.store.tables import chunk, consent, heard, session, sound

LEASE_SECONDS = 10.0
UNFINISHED = ("receiving", "transcribing")

Sound = Row[*tuple[Any, ...]]


def find(db: Connection, sid: str, lock: bool = False) -> Sound | None:
    query = select(sound).where(sound.c.session_id == sid)
    return db.execute(query.with_for_update() if lock else query).one_or_none()


def change(db: Connection, sid: str, **values: object) -> None:
    db.execute(update(sound).where(sound.c.session_id == sid).values(values))


def add(db: Connection, sid: str, offset: int, data: bytes, now: float, **values: object) -> None:
    db.execute(chunk.insert(), {"session_id": sid, "offset": offset, "data": data})
    change(db, sid, size=offset + len(data), received_at=now, **values)


def read(db: Connection, sid: str, start: int, stop: int) -> bytes:
    own = chunk.c.session_id == sid
    first = select(func.max(chunk.c.offset)).where(own, chunk.c.offset <= start).correlate(None)
    wanted = (own, chunk.c.offset >= first.scalar_subquery(), chunk.c.offset < stop)
    rows = db.execute(
        select(chunk.c.offset, chunk.c.data).where(*wanted).order_by(chunk.c.offset)
    ).all()
    skip = start - rows[0].offset if rows else 0
    return b"".join(row.data for row in rows)[skip : skip + stop - start]


def claim(db: Connection, live: bool, holder: str, now: float) -> str | None:
    """Lease the job that has waited longest, and name its session."""
    free = (sound.c.state == "transcribing", sound.c.live == live, sound.c.until < now)
    sid = db.scalar(select(sound.c.session_id).where(*free).order_by(sound.c.received_at).limit(1))
    if sid is None:
        return None
    lease = {"holder": holder, "until": now + LEASE_SECONDS, "attempts": sound.c.attempts + 1}
    taken = update(sound).where(sound.c.session_id == sid, *free).values(lease)
    return sid if db.execute(taken).rowcount else None


def renew(db: Connection, holders: Collection[str], until: float) -> None:
    for holder in holders:
        held = (sound.c.state == "transcribing", sound.c.holder == holder)
        db.execute(update(sound).where(*held).values(until=until))


def close(db: Connection, sid: str, now: float, error: str | None = None) -> None:
    """End the job and its session. No voiceprint stays, nor any sound without consent."""
    found = find(db, sid)
    if found is None or found.state not in UNFINISHED:
        return
    agreed = exists().where(
        session.c.id == sid,
        consent.c.client_id == session.c.client_id,
        consent.c.purpose == "audio",
        consent.c.granted,
    )
    keep = found.state == "transcribing" and bool(db.scalar(select(agreed)))
    state = "failed" if error else "done"
    change(db, sid, state=state, error=error, complete=True, kept=keep, holder=None)
    db.execute(delete(heard).where(heard.c.session_id == sid))
    if not keep:
        forget(db, [sid])
    recording.end(db, sid, now)


def forget(db: Connection, sessions: Collection[str]) -> None:
    for sid in sessions:
        change(db, sid, kept=False)
        db.execute(delete(chunk).where(chunk.c.session_id == sid))


class StoredFile(io.RawIOBase):
    """An uploaded recording as a file, so that it never has to be written to a disk."""

    def __init__(self, store: Store, sid: str, size: int) -> None:
        self._store, self._sid, self._size, self._at = store, sid, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max(0, offset + (0, self._at, self._size)[whence])
        return self._at

    def readinto(self, buffer: Any) -> int:
        with self._store.read() as db:
            data = read(db, self._sid, self._at, min(self._size, self._at + len(buffer)))
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)
