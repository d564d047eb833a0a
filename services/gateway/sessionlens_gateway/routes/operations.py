"""Running the platform: re-analysis, dead letters and the API's own descriptions."""

from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field
from sqlalchemy import func, select

from sessionlens_common.audio import TRANSCRIBER
from sessionlens_common.store import outbox, recording
from sessionlens_common.store.tables import lease, pending, session, sound
from sessionlens_gateway.access import Anybody, Operator
from sessionlens_gateway.asyncapi import document
from sessionlens_gateway.platform import Wired
from sessionlens_gateway.schemas import Reanalysis, Resent

BACKLOG = 4000  # turns; an upload waits behind no more re-analysis than this

router = APIRouter(tags=["operations"])


@router.post("/reanalysis")
def reanalyse(platform: Wired, caller: Operator) -> Reanalysis:
    """Queue more sessions for the current bundle. Repeat until none remains."""
    current = platform.catalog.current.version
    heading_for = func.coalesce(session.c.next_bundle, session.c.bundle)
    waiting = (
        select(session.c.id)
        .where(heading_for != current, ~session.c.halted)
        .order_by(session.c.id)
        .limit(200)
    )
    with platform.store.write() as db:
        queued = db.scalar(select(func.count()).where(pending.c.bundle == current)) or 0
        for sid in db.scalars(waiting).all():
            if queued >= BACKLOG:
                break
            held = recording.lock(db, sid)
            if not held.halted:
                recording.reanalyse(db, held, current, caller.at)
                queued += held.length
        behind = (session.c.bundle != current) | (heading_for != current)
        remaining = db.scalar(select(func.count()).where(behind, ~session.c.halted)) or 0
    platform.dispatch([])
    return Reanalysis(model_version=current, remaining=remaining)


@router.post("/dead-letters/resend")
def resend(platform: Wired, caller: Operator) -> Resent:
    """Try again every turn that a service gave up on."""
    with platform.store.read() as db:
        sessions = outbox.failed_sessions(db)
    total = 0
    for sid in sessions:
        with platform.store.write() as db:
            held = recording.lock(db, sid)
            turns, events = outbox.resend_failed(db, held, platform.reach(held), caller.at)
        platform.dispatch(events)
        total += turns
    return Resent(turns=total)


class Site(BaseModel):
    suggestions: bool
    audio: bool


class Status(BaseModel):
    services: dict[str, float | None] = Field(description="Seconds since each last gave a sign.")
    pending_turns: int
    oldest_pending: float | None = Field(description="Seconds, of live turns.")
    failed_sessions: int
    recordings: int = Field(description="Waiting, or being transcribed.")
    notifies: bool = Field(description="Email or a webhook is set up for safety flags.")
    model_version: str


@router.get("/site")
def site(platform: Wired, _: Anybody) -> Site:
    """What is switched on here."""
    return Site(suggestions=platform.settings.suggestions, audio=platform.hears)


@router.get("/status")
def status(platform: Wired, caller: Operator) -> Status:
    names = ["gateway", *(step.service for step in platform.steps)]
    names += [TRANSCRIBER] if platform.hears else []
    settings, count = platform.settings, select(func.count())
    with platform.store.read() as db:
        signs = {row.name: caller.at - row.until for row in db.execute(select(lease))}
        oldest = db.scalar(select(func.min(pending.c.queued_at)).where(pending.c.lane == "live"))
        return Status(
            services={name: signs.get(outbox.sign_of(name)) for name in names},
            pending_turns=db.scalar(count.select_from(pending)) or 0,
            oldest_pending=oldest and caller.at - oldest,
            failed_sessions=len(outbox.failed_sessions(db)),
            recordings=db.scalar(count.where(sound.c.state == "transcribing")) or 0,
            notifies=bool(settings.smtp_url or settings.webhook_url),
            model_version=platform.catalog.current.version,
        )


@router.get("/openapi.json")
def openapi(_: Anybody, request: Request) -> dict[str, Any]:
    described: dict[str, Any] = request.app.openapi()
    return described


@router.get("/asyncapi.json")
def asyncapi(platform: Wired, _: Anybody) -> dict[str, Any]:
    return document(platform.steps)
