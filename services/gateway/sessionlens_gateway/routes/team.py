"""The therapists whom you may see, and their sessions over time."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field
from sqlalchemy import Connection, FromClause, func, select

from sessionlens_common.store.tables import account, client, concern, digest, flag, session
from sessionlens_gateway.access import MY_SESSION, SUPERVISEES, Clinician
from sessionlens_gateway.digests import Brief
from sessionlens_gateway.platform import Wired
from sessionlens_gateway.schemas import Limit, Name
from sessionlens_gateway.view import WHEN

router = APIRouter(tags=["over time"])


class Member(BaseModel):
    name: str
    role: str
    orientation: str | None
    live_view: bool
    last_recorded: datetime | None
    last_reviewed: datetime | None = Field(description="The date of that session.")


class Point(Brief):
    session: str
    client_id: str
    client: str | None
    therapist: str | None
    date: datetime
    unreliable: list[str]


@router.get("/team")
def read_team(platform: Wired, caller: Clinician) -> list[Member]:
    """You and your supervisees, by name. Nothing here ranks them."""
    mine = (account.c.name == caller.name) | account.c.name.in_(SUPERVISEES)
    people = select(account).where(mine, account.c.closed_at.is_(None)).order_by(account.c.name)
    with platform.store.read() as db:
        recorded = _latest(db, session, session.c.length > 0)
        reviewed = [
            _latest(db, session.join(table, table.c.session_id == session.c.id), done)
            for table, done in (
                (concern, concern.c.reviewed_at.is_not(None)),
                (flag, flag.c.closed_at.is_not(None)),
            )
        ]
        return [
            Member(
                **row,
                last_recorded=recorded.get(row["name"]),
                last_reviewed=max(
                    (r[row["name"]] for r in reviewed if row["name"] in r), default=None
                ),
            )
            for row in db.execute(people, caller.terms).mappings()
        ]


@router.get("/trend")
def read_trend(
    platform: Wired,
    caller: Clinician,
    client_id: Annotated[str | None, Query(pattern="^[0-9a-f]{32}$")] = None,
    therapist: Annotated[Name | None, Query()] = None,
    limit: Limit = 200,
) -> list[Point]:
    """The latest finished sessions of a client or a therapist, oldest first."""
    query = (
        select(*session.c["id", "client_id", "therapist", "unreliable"], client.c.reference)
        .add_columns(WHEN.label("date"))
        .join_from(session, client)
        .where(MY_SESSION, session.c.length > 0)
        .order_by(WHEN.desc(), session.c.number.desc())
        .limit(limit)
    )
    if client_id:
        query = query.where(client.c.id == client_id)
    if therapist:
        query = query.where(session.c.therapist == therapist)
    page = query.subquery()
    briefs = select(page, digest.c.brief).join_from(page, digest, digest.c.session_id == page.c.id)
    with platform.store.read() as db:
        rows = db.execute(briefs.order_by(page.c.date), caller.terms).all()
    caller.saw.update((row.client_id, None) for row in rows)
    return [
        Point(
            **dict(Brief.model_validate_json(row.brief)),
            session=row.id,
            client_id=row.client_id,
            client=row.reference,
            therapist=row.therapist,
            date=row.date,
            unreliable=row.unreliable.splitlines(),
        )
        for row in rows
    ]


def _latest(db: Connection, source: FromClause, condition: Any) -> dict[str, Any]:
    query = select(session.c.therapist, func.max(WHEN)).select_from(source).where(condition)
    return {row[0]: row[1] for row in db.execute(query.group_by(session.c.therapist))}
