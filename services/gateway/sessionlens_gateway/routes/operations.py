"""Running the platform: re-analysis, dead letters and the API's own descriptions."""

from typing import Any

from fastapi import APIRouter, Request
from sqlalchemy import func, select

from sessionlens_common.store import outbox, recording
from sessionlens_common.store.tables import pending, session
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
    waiting = select(session.c.id).where(heading_for != current).order_by(session.c.id).limit(200)
    with platform.store.write() as db:
        queued = db.scalar(select(func.count()).where(pending.c.bundle == current)) or 0
        for sid in db.scalars(waiting).all():
            if queued >= BACKLOG:
                break
            held = recording.lock(db, sid)
            recording.reanalyse(db, held, current, caller.at)
            queued += held.length
        behind = (session.c.bundle != current) | (heading_for != current)
        remaining = db.scalar(select(func.count()).where(behind)) or 0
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


@router.get("/openapi.json")
def openapi(_: Anybody, request: Request) -> dict[str, Any]:
    described: dict[str, Any] = request.app.openapi()
    return described


@router.get("/asyncapi.json")
def asyncapi(platform: Wired, _: Anybody) -> dict[str, Any]:
    return document(platform.steps)
