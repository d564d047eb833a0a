"""The schema. Times are Unix seconds. Everything about a client hangs from their row."""

import secrets
from typing import Any

from sqlalchemy import BigInteger, Double, ForeignKeyConstraint, Index, UniqueConstraint, text
from sqlmodel import Field, SQLModel

# SQLite can alter a table only by copying it, and that needs every constraint to have a name.
SQLModel.metadata.naming_convention = {
    "ix": "ix_%(column_0_label)s",
    "uq": "uq_%(table_name)s_%(column_0_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "pk": "pk_%(table_name)s",
}


def _of_turn() -> ForeignKeyConstraint:
    return ForeignKeyConstraint(
        ["session_id", "position"], ["turn.session_id", "turn.position"], ondelete="CASCADE"
    )


def _only(condition: str) -> dict[str, Any]:
    return {"sqlite_where": text(condition), "postgresql_where": text(condition)}


class Account(SQLModel, table=True):
    """Never deleted, so that what a person wrote keeps its author."""

    name: str = Field(primary_key=True)
    role: str
    password_hash: str | None = None
    closed_at: float | None = Field(None, sa_type=Double)
    pseudonym: str = Field(default_factory=lambda: secrets.token_hex(8))  # in exports
    email: str | None = None
    orientation: str | None = None  # the approach that a therapist says they practise
    live_view: bool = False  # a therapist sees scores and suggestions during a session


class Token(SQLModel, table=True):
    id: str = Field(primary_key=True)
    digest: str = Field(unique=True)
    account: str = Field(foreign_key="account.name", index=True)
    purpose: str | None = None  # a login has none, and expires when idle
    used_at: float = Field(sa_type=Double)


class Attempt(SQLModel, table=True):
    """Recent failed logins. The name is hashed, because people type passwords into that field."""

    name_digest: str = Field(primary_key=True)
    failures: int
    since: float = Field(sa_type=Double, index=True)


class Supervision(SQLModel, table=True):
    supervisor: str = Field(primary_key=True, foreign_key="account.name")
    therapist: str = Field(primary_key=True, foreign_key="account.name")
    until: float | None = Field(None, sa_type=Double)


class Client(SQLModel, table=True):
    id: str = Field(primary_key=True)
    reference: str | None = Field(None, unique=True)
    therapist: str | None = Field(None, foreign_key="account.name", index=True)
    legal_hold: bool = False
    names: str = ""  # a line each: theirs and their relatives', to hide in exports


class Consent(SQLModel, table=True):
    client_id: str = Field(primary_key=True, foreign_key="client.id", ondelete="CASCADE")
    purpose: str = Field(primary_key=True)
    granted: bool
    recorded_by: str | None = None
    recorded_at: float = Field(sa_type=Double)


class Oversight(SQLModel, table=True):
    """A supervisor of one client, besides those who supervise the therapist."""

    supervisor: str = Field(primary_key=True, foreign_key="account.name")
    client_id: str = Field(primary_key=True, foreign_key="client.id", ondelete="CASCADE")
    until: float | None = Field(None, sa_type=Double)


class Session(SQLModel, table=True):
    __table_args__ = (
        UniqueConstraint("client_id", "key"),
        Index("ix_session_switching", "id", **_only("next_bundle IS NOT NULL")),
        Index("ix_session_stale", "active_at", **_only("stale")),
    )

    id: str = Field(primary_key=True)
    client_id: str = Field(foreign_key="client.id", ondelete="CASCADE")
    therapist: str | None = Field(None, foreign_key="account.name", index=True)
    created_by: str | None = Field(None, foreign_key="account.name")
    key: str | None = None  # chosen by the sender, so that creating is safe to retry
    condition: str | None = None
    emphasis: str | None = None
    number: int | None = Field(None, sa_type=BigInteger)
    lane: str
    held_at: float | None = Field(None, sa_type=Double)
    created_at: float = Field(sa_type=Double, index=True)
    ended_at: float | None = Field(None, sa_type=Double)
    length: int = 0
    revision: int = 0
    bundle: str
    next_bundle: str | None = None  # a re-analysis that is not whole yet
    active_at: float = Field(0, sa_type=Double)
    stale: bool = True  # its digest is out of date
    halted: bool = False  # the client withdrew consent to analysis, so nothing is queued
    audio: str | None = None  # "live" or "file", where its turns come from sound
    unreliable: str = ""  # a reason a line
    notes: str = ""  # a line each, from the reader of its file


class Turn(SQLModel, table=True):
    session_id: str = Field(primary_key=True, foreign_key="session.id", ondelete="CASCADE")
    position: int = Field(primary_key=True)
    speaker: str
    text: str
    start: float | None = Field(None, sa_type=Double)
    stop: float | None = Field(None, sa_type=Double)
    digest: str  # of the turn as it was first sent, which tells a retry from a clash
    edits: int = 0
    edited_by: str | None = Field(None, foreign_key="account.name")
    revision: int  # the session's revision when anything that this turn depends on last changed


class Result(SQLModel, table=True):
    """One service's output. It counts only while its revision is the turn's."""

    __table_args__ = (
        _of_turn(),
        Index("ix_result_failed", "session_id", "position", **_only("value IS NULL")),
    )

    session_id: str = Field(primary_key=True)
    position: int = Field(primary_key=True)
    bundle: str = Field(primary_key=True)
    service: str = Field(primary_key=True)
    revision: int
    value: str | None = None  # JSON, or null where the service gave up


class Pending(SQLModel, table=True):
    """The outbox: a row lives from a turn's revision until its last result."""

    __table_args__ = (
        _of_turn(),
        Index("ix_pending_queue", "lane", "queued_at", "session_id", "position"),
    )

    session_id: str = Field(primary_key=True)
    position: int = Field(primary_key=True)
    bundle: str = Field(primary_key=True)
    revision: int
    lane: str
    queued_at: float = Field(sa_type=Double)
    sent_at: float | None = Field(None, sa_type=Double)


class Flag(SQLModel, table=True):
    """A safety flag. New words in a turn can raise a new one; a new model cannot reopen one."""

    __table_args__ = (
        _of_turn(),
        Index("ix_flag_open", "raised_at", **_only("closed_at IS NULL")),
    )

    session_id: str = Field(primary_key=True)
    position: int = Field(primary_key=True)
    edits: int = Field(primary_key=True)
    raised_at: float = Field(sa_type=Double)
    closed_at: float | None = Field(None, sa_type=Double)
    closed_by: str | None = Field(None, foreign_key="account.name")
    note: str | None = None
    chance: float = Field(sa_type=Double)  # the model's, or 1 for a person's
    raised_by: str | None = Field(None, foreign_key="account.name")  # if not by the model
    acknowledged_at: float | None = Field(None, sa_type=Double)
    acknowledged_by: str | None = Field(None, foreign_key="account.name")
    notices: int = Field(0, sa_column_kwargs={"server_default": "0"})
    notified_at: float | None = Field(None, sa_type=Double)


class Coding(SQLModel, table=True):
    """A person's codes for a turn, kept beside the model's."""

    __table_args__ = (_of_turn(),)

    session_id: str = Field(primary_key=True)
    position: int = Field(primary_key=True)
    account: str = Field(primary_key=True, foreign_key="account.name")
    codes: str  # separated by spaces
    made_at: float = Field(sa_type=Double)


class Rating(SQLModel, table=True):
    __table_args__ = (_of_turn(),)

    session_id: str = Field(primary_key=True)
    position: int = Field(primary_key=True)
    account: str = Field(primary_key=True, foreign_key="account.name")
    bundle: str
    topic: int
    useful: bool
    made_at: float = Field(sa_type=Double)


class Note(SQLModel, table=True):
    """A comment, a bookmark for the next supervision, or a request for help."""

    __table_args__ = (_of_turn(), Index("ix_note_turn", "session_id", "position"))

    id: str = Field(primary_key=True)
    session_id: str
    position: int
    account: str = Field(foreign_key="account.name")
    kind: str
    shared: bool
    text: str
    made_at: float = Field(sa_type=Double)
    done_at: float | None = Field(None, sa_type=Double)


class Digest(SQLModel, table=True):
    """A finished session in brief, so that lists, trends and search need not read its turns."""

    session_id: str = Field(primary_key=True, foreign_key="session.id", ondelete="CASCADE")
    lowest: int  # the client turn with the weakest alliance
    brief: str  # JSON
    terms: str  # its distinct words, codes and topics


class Concern(SQLModel, table=True):
    """A row of the review queue. A position of -1 is the session as a whole."""

    session_id: str = Field(primary_key=True, foreign_key="session.id", ondelete="CASCADE")
    kind: str = Field(primary_key=True)
    position: int = Field(primary_key=True)
    reason: str
    reviewed_at: float | None = Field(None, sa_type=Double)
    reviewed_by: str | None = Field(None, foreign_key="account.name")


class TopicName(SQLModel, table=True):
    bundle: str = Field(primary_key=True)
    topic: int = Field(primary_key=True)
    name: str


class Recording(SQLModel, table=True):
    """A session's sound, and the job of transcribing it."""

    session_id: str = Field(primary_key=True, foreign_key="session.id", ondelete="CASCADE")
    live: bool
    media_type: str
    channels: int = 1  # of live audio
    size: int = Field(0, sa_type=BigInteger)
    checksum: str | None = None
    complete: bool = False  # no more sound will come
    received_at: float = Field(sa_type=Double)
    state: str = Field(index=True)  # receiving, transcribing, done or failed
    error: str | None = None
    kept: bool = False
    cursor: int = 0  # in samples: everything before it is transcribed
    seconds: float = Field(0, sa_type=Double)
    therapist: str | None = None  # "first" or "second" to speak, where the sender said
    settled: bool = False  # who is who in live audio
    holder: str | None = None
    until: float = Field(0, sa_type=Double)
    attempts: int = 0


class Chunk(SQLModel, table=True):
    session_id: str = Field(primary_key=True, foreign_key="session.id", ondelete="CASCADE")
    offset: int = Field(primary_key=True, sa_type=BigInteger)
    data: bytes


class Heard(SQLModel, table=True):
    """A transcription's checkpoint. It holds voiceprints, and goes when the job ends."""

    session_id: str = Field(primary_key=True, foreign_key="session.id", ondelete="CASCADE")
    number: int = Field(primary_key=True)
    data: bytes


class Audit(SQLModel, table=True):
    """Append-only, by triggers. It holds ids alone, and outlives what they named."""

    id: str = Field(primary_key=True)
    at: float = Field(sa_type=Double, index=True)
    account: str | None = None
    action: str
    route: str
    status: int
    client_id: str | None = Field(None, index=True)
    session_id: str | None = Field(None, index=True)
    detail: str | None = None


class Tombstone(SQLModel, table=True):
    """An erasure or a withdrawal of consent, which must outlast the restoring of a backup."""

    name: str = Field(primary_key=True)


class Lease(SQLModel, table=True):
    name: str = Field(primary_key=True)
    holder: str
    until: float = Field(sa_type=Double)


# Queries go through SQLAlchemy Core: building ORM objects would cost more than the encoder.
metadata = SQLModel.metadata
account, token, attempt = (metadata.tables[n] for n in ("account", "token", "attempt"))
supervision, oversight = metadata.tables["supervision"], metadata.tables["oversight"]
client, session, turn = (metadata.tables[n] for n in ("client", "session", "turn"))
result, pending, lease = (metadata.tables[n] for n in ("result", "pending", "lease"))
flag, coding, rating = (metadata.tables[n] for n in ("flag", "coding", "rating"))
note, digest, concern = (metadata.tables[n] for n in ("note", "digest", "concern"))
consent, audit, tombstone = (metadata.tables[n] for n in ("consent", "audit", "tombstone"))
sound, chunk, heard = (metadata.tables[n] for n in ("recording", "chunk", "heard"))
topic_name = metadata.tables["topicname"]
