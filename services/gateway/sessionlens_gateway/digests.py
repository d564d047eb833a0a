"""Sums up each session once it is analysed, and finds what in it needs a supervisor."""

import re
import time
import unicodedata
from collections.abc import Sequence
from statistics import fmean

from pydantic import BaseModel
from sqlalchemy import Connection, delete, exists, select, update

from sessionlens_common.codes import RUPTURES
from sessionlens_common.results import SessionAlliance, Summary, TurnResult, as_corrected
from sessionlens_common.store import Store, reading, upsert
from sessionlens_common.store.recording import SessionRow
from sessionlens_common.store.tables import concern, digest, pending, session
from sessionlens_common.summary import summarise
from sessionlens_common.wording import signed
from sessionlens_gateway.view import WHEN

WHOLE = -1  # the position of a concern with no one moment
QUIET_SECONDS = 600  # a session that nobody ended is summed up after this long
FALL = 0.2  # below the mean of the sessions before, on a scale from -1 to 1
EARLIER = 3
_BUDGET_SECONDS = 0.25


class Brief(BaseModel):
    alliance: SessionAlliance
    approach_mix: dict[str, float]


def words_of(text: str) -> list[str]:
    """As search compares them: without case or accents."""
    plain = re.sub(r"[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", text.casefold()))
    return re.findall(r"[^\W_]+", plain)


def marks_of(turn: TurnResult) -> set[str]:
    return {f"#{code}" for code in turn.codes} | ({f"@{turn.topic.id}"} if turn.topic else set())


def refresh(store: Store) -> None:
    quiet = session.c.ended_at.is_not(None) | (session.c.active_at < store.now() - QUIET_SECONDS)
    waiting = exists().where(pending.c.session_id == session.c.id)
    due = select(session.c.id).where(session.c.stale, quiet, ~waiting)
    with store.read() as db:
        ids = db.scalars(due.order_by(session.c.active_at.desc()).limit(64)).all()
    deadline = time.monotonic() + _BUDGET_SECONDS
    for sid in ids:
        if time.monotonic() < deadline:
            _digest(store, sid)


def _digest(store: Store, sid: str) -> None:
    with store.read() as db:
        head = db.execute(reading.HEADER.where(session.c.id == sid)).one_or_none()
        if head is None or head.finished < head.length:
            return
        turns = as_corrected(reading.turns(db, head, 0, head.length))
    summary = summarise(turns)
    terms = {*words_of(" ".join(t.text for t in turns)), *(m for t in turns for m in marks_of(t))}
    said = [t for t in turns if t.speaker == "client" and t.alliance]
    weakest = min(said, key=lambda t: sum(v for _, v in t.alliance or ()), default=None)
    made = {
        "lowest": weakest.index if weakest else WHOLE,
        "brief": Brief(**dict(summary)).model_dump_json(),
        "terms": f" {' '.join(terms)} ",
    }
    unchanged = [
        session.c[n] == head._mapping[n] for n in ("id", "active_at", "bundle", "unreliable")
    ]
    with store.write() as db:
        if db.execute(update(session).where(*unchanged).values(stale=False)).rowcount:
            insert = upsert(db.dialect.name, digest).values(session_id=sid, **made)
            db.execute(insert.on_conflict_do_update(digest.primary_key, set_=made))
            _replace(db, [sid], ("rupture", "unscreened"), _concerns(head, turns, summary))
            watch_trend(db, head.client_id)


def _concerns(
    head: SessionRow, turns: Sequence[TurnResult], summary: Summary
) -> list[tuple[str, str, int, str]]:
    found = []
    for rupture in summary.ruptures:
        if rupture.repaired_at is None:
            markers = " and ".join(RUPTURES[code] for code in rupture.markers)
            reason = f"Possible rupture ({markers}), with no repair seen"
            found.append((head.id, "rupture", rupture.turns[0], reason))
    if missed := [turn.index for turn in turns if turn.status == "not-screened"]:
        reason = f"{len(missed)} of {len(turns)} turns could not be screened for risk"
        found.append((head.id, "unscreened", missed[0], reason))
    if head.sound_error:
        found.append((head.id, "unscreened", WHOLE, f"Not transcribed: {head.sound_error}"))
    elif head.unreliable:
        found.append((head.id, "unscreened", WHOLE, " ".join(head.unreliable.splitlines())))
    return found


def watch_trend(db: Connection, client_id: str) -> None:
    """A fall counts when the latest session's whole interval lies below the ones before it."""
    theirs = select(session.c.id, session.c.unreliable, digest.c.lowest, digest.c.brief)
    theirs = theirs.join_from(session, digest).where(session.c.client_id == client_id)
    rows = db.execute(theirs.order_by(WHEN.desc(), session.c.number.desc()).limit(12)).all()
    scored = [(row, Brief.model_validate_json(row.brief).alliance) for row in rows]
    sound = [(row, a) for row, a in scored if not (row.unreliable or a.too_little_to_tell)]
    found = []
    if len(sound) > 1:
        (row, latest), before = sound[0], fmean(a.overall for _, a in sound[1 : 1 + EARLIER])
        if latest.overall <= before - FALL and latest.interval[1] < before:
            reason = f"Alliance fell from {signed(before)} to {signed(latest.overall)}"
            found.append((row.id, "falling", row.lowest, reason))
    _replace(db, [row.id for row in rows], ("falling",), found)


def _replace(
    db: Connection, ids: list[str], kinds: tuple[str, ...], found: list[tuple[str, str, int, str]]
) -> None:
    """What somebody has reviewed stays, and so does not come back."""
    own = (concern.c.session_id.in_(ids), concern.c.kind.in_(kinds))
    db.execute(delete(concern).where(*own, concern.c.reviewed_at.is_(None)))
    names = ("session_id", "kind", "position", "reason")
    if rows := [dict(zip(names, each, strict=True)) for each in found]:
        db.execute(upsert(db.dialect.name, concern).on_conflict_do_nothing(), rows)
