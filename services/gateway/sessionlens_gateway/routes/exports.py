"""What leaves the platform: a session's report, a client's whole record, and corpora."""

import io
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from sqlalchemy import select

from sessionlens_common.report import write_report
from sessionlens_common.results import SessionResult, as_corrected
from sessionlens_common.store import consent
from sessionlens_common.store.tables import client, session
from sessionlens_common.summary import summarise
from sessionlens_gateway import access, corpus, dossier, view
from sessionlens_gateway.access import MY_SESSION, Clinician, Supervisor
from sessionlens_gateway.platform import Wired
from sessionlens_gateway.routes.clients import describe
from sessionlens_gateway.schemas import Id
from sessionlens_gateway.sessions import describe as describe_session

router = APIRouter(tags=["exports"])


class Page(BaseModel):
    records: list[dict[str, Any]]
    remaining: int
    next: str | None = Field(description="Send it as `after` for the next page.")


@router.get("/sessions/{sid}/report", response_class=Response)
def report(platform: Wired, caller: Clinician, sid: Id) -> Response:
    """One HTML file, with people's corrections in it."""
    with platform.store.read() as db:
        head = access.header(db, caller, sid)
        turns = as_corrected(view.turns(platform, db, caller, head))
    known, page = describe_session(head, caller), io.BytesIO()
    result = SessionResult(
        id=", ".join(filter(None, (known.client, f"{known.date:%Y-%m-%d}" if known.date else None)))
        or sid,
        model_version=head.bundle,
        notes=known.notes,
        unreliable=known.unreliable,
        summary=summarise(turns),
        turns=turns,
    )
    write_report([result], page)
    return Response(page.getvalue(), headers=attachment("report.html"), media_type="text/html")


@router.get("/clients/{client_id}/export", response_class=Response)
def export_client(platform: Wired, caller: Supervisor, client_id: Id) -> StreamingResponse:
    """All that is held on a client, as a ZIP file. It is not de-identified."""
    with platform.store.write() as db:
        [known] = describe(db, caller, [access.lock_client(db, caller, client_id)])
        ids = db.scalars(select(session.c.id).where(session.c.client_id == client_id)).all()
    caller.saw.update((client_id, sid) for sid in ids)
    parts = dossier.zipped(platform.store, caller, known, ids)
    return StreamingResponse(parts, headers=attachment("client.zip"), media_type="application/zip")


@router.get("/corpus/{purpose}")
def export_corpus(
    platform: Wired,
    caller: Supervisor,
    purpose: Literal["training", "research"],
    after: Annotated[str, Query(pattern="^[0-9a-f]{0,32}$")] = "",
    limit: Annotated[int, Query(ge=1, le=20)] = 1,
) -> Page:
    """De-identified records of the clients who agreed to this purpose."""
    agreed = (consent.granted(purpose), ~session.c.halted, session.c.length > 0)
    wanted = select(session.c.client_id, session.c.id).join_from(session, client)
    wanted = wanted.where(MY_SESSION, *agreed, session.c.id > after).order_by(session.c.id)
    with platform.store.read() as db:
        rows = db.execute(wanted, caller.terms).all()
    page = [(row[0], row[1]) for row in rows[:limit]]
    records = [corpus.record(platform, sid, purpose) for _, sid in page]
    caller.saw.update(page)
    left = len(rows) - len(page)
    return Page(records=records, remaining=left, next=page[-1][1] if left else None)


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}
