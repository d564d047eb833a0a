"""Comments on a moment, bookmarks for the next supervision, and requests for help."""

from datetime import datetime
from typing import Any, Literal

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, delete, select, update

from sessionlens_common.errors import UserError
from sessionlens_common.store.recording import new_id
from sessionlens_common.store.tables import note
from sessionlens_gateway import access
from sessionlens_gateway.access import Caller, Clinician
from sessionlens_gateway.platform import Wired
from sessionlens_gateway.routes.review import find_turn
from sessionlens_gateway.schemas import Id, Index, Input, Remark

router = APIRouter(prefix="/sessions/{sid}", tags=["notes"])


class NewNote(Input):
    kind: Literal["comment", "bookmark", "help"] = "comment"
    text: Remark = ""
    shared: bool = Field(default=False, description="A request for help always is.")


class NoteInfo(BaseModel):
    id: str
    index: int
    account: str
    kind: str
    shared: bool
    text: str
    made_at: datetime
    done_at: datetime | None = None


@router.post("/turns/{index}/notes", status_code=201)
def add_note(platform: Wired, caller: Clinician, sid: Id, index: Index, new: NewNote) -> NoteInfo:
    if new.kind == "comment" and not new.text.strip():
        raise UserError("the comment is empty")
    row: dict[str, Any] = new.model_dump() | {
        "id": new_id(),
        "account": caller.name,
        "made_at": caller.at,
    }
    row["shared"] |= new.kind == "help"
    with platform.store.write() as db:
        access.lock(db, caller, sid)
        find_turn(db, sid, index)
        db.execute(note.insert().values(**row, session_id=sid, position=index))
    return NoteInfo(**row, index=index)


@router.get("/notes")
def list_notes(platform: Wired, caller: Clinician, sid: Id) -> list[NoteInfo]:
    """Your own, and those that others have shared."""
    query = select(note, note.c.position.label("index")).where(_readable(caller, sid))
    with platform.store.read() as db:
        access.header(db, caller, sid)
        return [NoteInfo(**row) for row in db.execute(query.order_by(note.c.made_at)).mappings()]


@router.post("/notes/{note_id}/done", status_code=204)
def finish_note(platform: Wired, caller: Clinician, sid: Id, note_id: Id) -> None:
    """Take a bookmark off the agenda, or a request for help off the queue."""
    this = update(note).where(_readable(caller, sid), note.c.id == note_id)
    with platform.store.write() as db:
        access.header(db, caller, sid)
        if not db.execute(this.values(done_at=caller.at)).rowcount:
            raise HTTPException(404, "no such note")


@router.delete("/notes/{note_id}", status_code=204)
def delete_note(platform: Wired, caller: Clinician, sid: Id, note_id: Id) -> None:
    """Your own."""
    this = delete(note).filter_by(id=note_id, session_id=sid, account=caller.name)
    with platform.store.write() as db:
        access.header(db, caller, sid)
        if not db.execute(this).rowcount:
            raise HTTPException(404, "no such note")


def _readable(caller: Caller, sid: str) -> ColumnElement[bool]:
    return (note.c.session_id == sid) & (note.c.shared | (note.c.account == caller.name))
