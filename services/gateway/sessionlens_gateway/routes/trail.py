"""Reading the audit trail."""

import csv
import io
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from sqlalchemy import Select, select, tuple_

from sessionlens_common.export import not_a_formula
from sessionlens_common.store.tables import audit
from sessionlens_gateway import accounts
from sessionlens_gateway.access import Administrator
from sessionlens_gateway.audit import Action
from sessionlens_gateway.platform import Wired
from sessionlens_gateway.routes.exports import attachment
from sessionlens_gateway.schemas import Input, Name

router = APIRouter(tags=["audit"])


class Filter(Input):
    account: Name | None = None
    action: Action | None = None
    client_id: str | None = Field(default=None, pattern="^[0-9a-f]{32}$")
    session_id: str | None = Field(default=None, pattern="^[0-9a-f]{32}$")
    since: datetime | None = None
    until: datetime | None = None

    def query(self) -> Select[Any]:
        same = self.model_dump(exclude={"since", "until", "limit"}, exclude_none=True)
        query = select(audit).filter_by(**same).order_by(audit.c.at.desc(), audit.c.id.desc())
        if self.since:
            query = query.where(audit.c.at >= accounts.seconds(self.since))
        return query.where(audit.c.at < accounts.seconds(self.until)) if self.until else query


class Paged(Filter):
    limit: int = Field(default=200, ge=1, le=1000)


class Entry(BaseModel):
    at: datetime
    account: str | None = Field(description="Null for the platform itself, or an unknown name.")
    action: str
    route: str
    status: int
    client_id: str | None
    session_id: str | None
    detail: str | None


@router.get("/audit")
def read_audit(platform: Wired, _: Administrator, only: Annotated[Paged, Query()]) -> list[Entry]:
    """Newest first. Page with `until`."""
    with platform.store.read() as db:
        return [Entry(**row) for row in db.execute(only.query().limit(only.limit)).mappings()]


@router.get("/audit.csv", response_class=Response)
def export_audit(
    platform: Wired, _: Administrator, only: Annotated[Filter, Query()]
) -> StreamingResponse:
    def lines() -> Iterator[str]:
        yield "\ufeff" + ",".join(Entry.model_fields) + "\r\n"
        page = first = only.query().limit(2000)
        while True:
            with platform.store.read() as db:
                rows = db.execute(page).mappings().all()
            if not rows:
                return
            entries = (Entry(**row).model_dump(mode="json").values() for row in rows)
            csv.writer(text := io.StringIO()).writerows(map(not_a_formula, e) for e in entries)
            yield text.getvalue()
            page = first.where(tuple_(audit.c.at, audit.c.id) < (rows[-1]["at"], rows[-1]["id"]))

    return StreamingResponse(lines(), headers=attachment("audit.csv"), media_type="text/csv")
