"""The schema. Times are Unix seconds. Everything about a client hangs from their row."""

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


class Oversight(SQLModel, table=True):
    """A supervisor of one client, besides those who supervise the therapist."""

    supervisor: str = Field(primary_key=True, foreign_key="account.name")
    client_id: str = Field(primary_key=True, foreign_key="client.id", ondelete="CASCADE")
    until: float | None = Field(None, sa_type=Double)


class Session(SQLModel, table=True):
    __table_args__ = (
        UniqueConstraint("client_id", "key"),
        Index("ix_session_switching", "id", **_only("next_bundle IS NOT NULL")),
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
