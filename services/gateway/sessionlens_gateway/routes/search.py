"""Finding turns by their words, code or topic.

A session's digest lists its distinct words, and says which sessions to read. A full-text index
would keep erased words in its own files, and would differ between the two databases.
"""

import time
from datetime import datetime

from fastapi import APIRouter
from pydantic import BaseModel, Field
from sqlalchemy import Connection, and_, select

from sessionlens_common.codes import CODES
from sessionlens_common.errors import UserError
from sessionlens_common.results import TurnResult, as_corrected
from sessionlens_common.store import reading
from sessionlens_common.store.recording import SessionRow
from sessionlens_common.store.tables import client, digest, session, turn
from sessionlens_gateway import view
from sessionlens_gateway.access import MY_SESSION, Caller, Clinician
from sessionlens_gateway.digests import marks_of, words_of
from sessionlens_gateway.platform import Platform, Wired
from sessionlens_gateway.schemas import Input, Short

ENOUGH_HITS = 30
_BUDGET_SECONDS = 0.3
_CANDIDATES = 500

router = APIRouter(tags=["search"])


class Question(Input):
    """A turn must match all of these. It is a POST, to keep the words out of URLs."""

    words: Short | None = Field(default=None, description="Each also matches a longer word.")
    code: str | None = None
    topic: int | None = Field(default=None, description="An id in the current bundle.")
    offset: int = Field(default=0, ge=0, lt=2**30)


class Hit(BaseModel):
    session: str
    client: str | None
    therapist: str | None
    date: datetime | None
    turn: TurnResult


class Found(BaseModel):
    hits: list[Hit]
    next: int | None = Field(description="The offset that goes on into older sessions.")


@router.post("/search")
def search(platform: Wired, caller: Clinician, question: Question) -> Found:
    """Newest sessions first. An answer can be empty and still have a `next`."""
    words, marks = words_of(question.words or ""), set[str]()
    if question.code is not None:
        if question.code not in CODES:
            raise UserError(f"a code is one of {' '.join(CODES)}")
        marks.add(f"#{question.code}")
    scope = [MY_SESSION]
    if question.topic is not None:
        marks.add(f"@{question.topic}")
        scope.append(session.c.bundle == platform.catalog.current.version)
    if not words and not marks:
        raise UserError("give some words, a tag or a topic to search for")
    terms = [*(f" {word}" for word in words), *(f" {mark} " for mark in marks)]
    listed = and_(*(digest.c.terms.contains(term, autoescape=True) for term in terms))
    candidates = (
        select(session.c.id)
        .select_from(session.join(client).outerjoin(digest))
        .where(*scope, session.c.stale | listed)
        .order_by(view.WHEN.desc(), session.c.id)
    )
    with platform.store.read() as db:
        ids = db.scalars(candidates.offset(question.offset).limit(_CANDIDATES), caller.terms).all()
    hits, deadline = list[Hit](), time.monotonic() + _BUDGET_SECONDS
    for count, sid in enumerate(ids):
        if len(hits) >= ENOUGH_HITS or time.monotonic() > deadline:
            return Found(hits=hits, next=question.offset + count)
        with platform.store.read() as db:
            for head in db.execute(reading.HEADER.where(session.c.id == sid)).all():
                found = _matches(platform, db, caller, head, words)
                about = {"client": head.client, "therapist": head.therapist, "date": head.held_at}
                own = [Hit(session=sid, turn=t, **about) for t in found if marks <= marks_of(t)]
                hits += own
                caller.saw.update((head.client_id, sid) for _ in own)
    return Found(hits=hits, next=question.offset + len(ids) if len(ids) == _CANDIDATES else None)


def _matches(
    platform: Platform, db: Connection, caller: Caller, head: SessionRow, words: list[str]
) -> list[TurnResult]:
    spoken = db.execute(select(turn.c.position, turn.c.text).where(turn.c.session_id == head.id))
    plain = ((at, f" {' '.join(words_of(text))}" if words else "") for at, text in spoken)
    places = {at for at, text in plain if all(f" {word}" in text for word in words)}
    if not places:
        return []
    turns = view.turns(platform, db, caller, head, min(places), max(places) + 1)
    return as_corrected(said for said in turns if said.index in places)
