"""Changing what a session holds. Each change queues the turns that it affects.

A caller holds the session's row lock, and publishes the returned events once it has committed.
"""

import hashlib
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import Connection, Executable, Row, bindparam, delete, select, update

from sessionlens_common.errors import Conflict, UserError
from sessionlens_common.events import ADVISING, Lane, TurnEvent
from sessionlens_common.store import upsert
from sessionlens_common.store.tables import pending, result, session, turn
from sessionlens_common.transcript import MAX_TURNS, Turn

LONGEST_LIVE_BURST = 64
HALTED = "the client has withdrawn consent to analysis, so this session can no longer change"

SessionRow = Row[*tuple[Any, ...]]

_ADD_TURNS = turn.insert()
_CHANGE = update(session).where(session.c.id == bindparam("sid"))


@dataclass(frozen=True)
class Reach:
    """How many turns before and after it a turn's tags, scores and topic can depend on."""

    before: int = 0
    after: int = 0

    @classmethod
    def of(cls, held: SessionRow, by_bundle: Mapping[str, Reach]) -> Reach:
        """Wide enough for both of a session's analyses."""
        both = [by_bundle.get(version, cls()) for version in (held.bundle, held.next_bundle)]
        return cls(max(r.before for r in both), max(r.after for r in both))

    def around(self, first: int, last: int) -> range:
        """The turns that depend on those from `first` to `last`."""
        return range(max(0, first - self.after), last + self.before + 1)


def new_id() -> str:
    return uuid.uuid4().hex


def lock(db: Connection, session_id: str) -> SessionRow:
    query = select(session).where(session.c.id == session_id)
    return db.execute(query.with_for_update(key_share=True)).one()


def append(
    db: Connection, held: SessionRow, first: int, turns: Sequence[Turn], reach: Reach, now: float
) -> list[TurnEvent]:
    """Store turns from index `first` on. Sending the same turns again changes nothing."""
    if held.halted:
        raise Conflict(HALTED)
    if first > held.length:
        raise Conflict(f"turns are missing: the next index is {held.length}")
    if first < held.length:
        _require_same(db, held, first, turns)
    new = turns[held.length - first :]
    if not new:
        return []
    if held.ended_at is not None:
        raise Conflict("the session has ended")
    if held.length + len(new) > MAX_TURNS:
        raise UserError(f"a session holds at most {MAX_TURNS:,} turns")

    lane: Lane = held.lane if len(new) <= LONGEST_LIVE_BURST else "bulk"
    waiting = range(max(0, held.length - reach.after), held.length)  # they lacked this context
    events = revise(db, held, waiting, now) if waiting else []
    revision = held.revision + bool(waiting)
    positions = range(held.length, held.length + len(new))
    db.execute(
        _ADD_TURNS,
        [
            {
                "session_id": held.id,
                "position": position,
                "speaker": said.speaker,
                "text": said.text,
                "start": said.start,
                "stop": said.end,
                "digest": _digest(said),
                "edits": 0,
                "revision": revision,
            }
            for position, said in zip(positions, new, strict=True)
        ],
    )
    db.execute(_CHANGE, {"sid": held.id, "length": positions.stop, **touched(now)})
    return events + _queue_analyses(db, held, positions, revision, lane, now)


def lengthen(
    db: Connection, held: SessionRow, said: Turn, reach: Reach, now: float
) -> list[TurnEvent]:
    """Put a longer version in the last turn's place, since its speaker has gone on."""
    last = held.length - 1
    values = {"text": said.text, "stop": said.end, "digest": _digest(said)}
    db.execute(update(turn).where(turn.c.session_id == held.id, turn.c.position == last), values)
    return revise(db, held, reach.around(last, last), now)


def touched(now: float) -> dict[str, Any]:
    """Goes into every update of a session that its digest depends on."""
    return {"active_at": now, "stale": True}


def end(db: Connection, sid: str, now: float) -> None:
    still_open = (session.c.id == sid, session.c.ended_at.is_(None))
    db.execute(update(session).where(*still_open).values(ended_at=now, **touched(now)))


def revise(db: Connection, held: SessionRow, changed: range, now: float) -> list[TurnEvent]:
    """Analyse these turns anew, which may be none, and advise anew from their start to the end.

    A suggestion depends on every earlier turn, through the safety rule. The other results of
    later turns still hold, so they move to the new revision.
    """
    if held.halted:
        raise Conflict(HALTED)
    first, revision = changed.start, held.revision + 1
    own_revision = select(turn.c.revision).where(
        turn.c.session_id == result.c.session_id, turn.c.position == result.c.position
    )
    db.execute(
        update(result)
        .where(
            result.c.session_id == held.id,
            result.c.position >= changed.stop,
            result.c.service != ADVISING.service,
            result.c.value.is_not(None),
            result.c.revision == own_revision.scalar_subquery(),
        )
        .values(revision=revision)
    )
    later = (turn.c.session_id == held.id, turn.c.position >= first)
    db.execute(update(turn).where(*later).values(revision=revision))
    db.execute(_CHANGE, {"sid": held.id, "revision": revision, **touched(now)})
    lane: Lane = held.lane if held.ended_at is None else "bulk"
    return _queue_analyses(db, held, range(first, held.length), revision, lane, now)


def readvise(db: Connection, held: SessionRow, first: int, now: float) -> list[TurnEvent]:
    return [] if held.halted else revise(db, held, range(first, first), now)


def reanalyse(db: Connection, held: SessionRow, bundle: str, now: float) -> None:
    """Start a second analysis. People keep seeing the first until the sweep finds this whole."""
    for table in (result, pending):
        db.execute(
            delete(table).where(table.c.session_id == held.id, table.c.bundle != held.bundle)
        )
    following = None if bundle == held.bundle else bundle
    db.execute(update(session).where(session.c.id == held.id).values(next_bundle=following))
    if following:
        turns = select(turn.c.position, turn.c.revision).where(turn.c.session_id == held.id)
        _queue(db, held.id, following, [(t[0], t[1]) for t in db.execute(turns)], "bulk", now)


def _queue_analyses(
    db: Connection, held: SessionRow, positions: range, revision: int, lane: Lane, now: float
) -> list[TurnEvent]:
    turns = [(position, revision) for position in positions]
    if held.next_bundle:
        _queue(db, held.id, held.next_bundle, turns, "bulk", now)
    return _queue(db, held.id, held.bundle, turns, lane, now)


def _queue(
    db: Connection, sid: str, bundle: str, turns: Sequence[tuple[int, int]], lane: Lane, now: float
) -> list[TurnEvent]:
    """Live turns are for the caller to publish; the sweep lets bulk turns out a few at a time."""
    live = lane == "live"
    shared = {"session_id": sid, "bundle": bundle, "lane": lane, "queued_at": now}
    if turns:
        db.execute(
            _enqueue(db.dialect.name),
            [
                shared | {"position": p, "revision": r, "sent_at": now if live else None}
                for p, r in turns
            ],
        )
    return [
        TurnEvent(session=sid, index=position, revision=revision, bundle=bundle, time=now)
        for position, revision in (turns if live else ())
    ]


@cache
def _enqueue(dialect: str) -> Executable:
    insert = upsert(dialect, pending)
    renewed = {name: insert.excluded[name] for name in ("revision", "lane", "queued_at", "sent_at")}
    return insert.on_conflict_do_update(pending.primary_key, set_=renewed)


def _require_same(db: Connection, held: SessionRow, first: int, turns: Sequence[Turn]) -> None:
    stored = select(turn.c.position, turn.c.digest).where(
        turn.c.session_id == held.id, turn.c.position.between(first, first + len(turns) - 1)
    )
    for position, digest in db.execute(stored.order_by(turn.c.position)).all():
        if digest != _digest(turns[position - first]):
            raise Conflict(f"turn {position} is already stored, with other words")


def _digest(said: Turn) -> str:
    return hashlib.blake2b(f"{said.speaker}:{said.text}".encode(), digest_size=8).hexdigest()
