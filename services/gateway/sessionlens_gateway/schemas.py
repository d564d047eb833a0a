"""What the API takes and gives."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import Path, Query
from pydantic import BaseModel, ConfigDict, Field, SecretStr, StringConstraints

from sessionlens_common.codes import Scale, Speaker
from sessionlens_common.results import TurnResult
from sessionlens_common.store.consent import Purpose
from sessionlens_common.transcript import MAX_TURN_CHARACTERS, MAX_TURNS

Role = Literal["therapist", "supervisor", "administrator", "service"]

_STORABLE = r"^[^\x00]*$"  # Postgres cannot hold a NUL
_NAME = r"^[\w][\w.@' -]{0,99}$"
Name = Annotated[str, StringConstraints(pattern=_NAME, strip_whitespace=True)]
Short = Annotated[
    str, StringConstraints(min_length=1, max_length=200, pattern=_STORABLE, strip_whitespace=True)
]
Speech = Annotated[str, StringConstraints(max_length=MAX_TURN_CHARACTERS, pattern=_STORABLE)]
Email = Annotated[
    str, StringConstraints(max_length=254, pattern=r"^[\w.+'-]+@[\w.-]+$", strip_whitespace=True)
]
Remark = Annotated[str, StringConstraints(max_length=10_000, pattern=_STORABLE)]
Password = Annotated[SecretStr, Field(max_length=1000)]

NameInPath = Annotated[str, Path(pattern=_NAME)]
Id = Annotated[str, Path(pattern="^[0-9a-f]{32}$")]
Index = Annotated[int, Path(ge=0, lt=MAX_TURNS)]
Offset = Annotated[int, Query(ge=0, lt=2**30)]
Limit = Annotated[int, Query(ge=1, le=1000)]


class Input(BaseModel):
    """A misspelt field is refused, where ignoring it would lose what the sender meant."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Login(Input):
    name: Short
    password: Password


class PasswordChange(Input):
    password: Password
    current: Password | None = Field(default=None, description="Needed to change your own.")


class NewAccount(Input):
    name: Name
    role: Role
    password: Password | None = Field(
        default=None, description="None for a service, which has tokens."
    )
    email: Email | None = Field(default=None, description="Where notices of safety flags go.")


class Closure(Input):
    successor: Name | None = Field(
        default=None, description="Takes over clients, supervisees and flags."
    )


class Cover(Input):
    until: datetime | None = Field(
        default=None, description="When it lapses; UTC if it has no offset."
    )


class Transfer(Input):
    therapist: Name


class NewToken(Input):
    purpose: Short


class NewSession(Input):
    client: Short | None = Field(
        default=None, description="The clinic's reference, ideally not a name."
    )
    therapist: Name | None = Field(
        default=None, description="An account's name; by default your own."
    )
    condition: Short | None = None
    emphasis: Scale | None = None
    number: int | None = Field(default=None, ge=0, lt=2**30)
    date: datetime | None = Field(
        default=None, description="By default now, or unknown for an archive."
    )
    key: Short | None = Field(
        default=None, description="With the same key, a retry finds the session."
    )
    archive: bool = Field(default=False, description="Analyse it behind live sessions.")
    shared_client: bool = Field(default=False, description="The client is another therapist's too.")
    consent: list[Purpose] = Field(
        default=[],
        max_length=8,
        description="What the client agreed to. A refusal on record stands.",
    )


class Emphasis(Input):
    emphasis: Scale | None


class NewTurn(Input):
    speaker: Speaker
    text: Speech
    start: float | None = None
    end: float | None = None


class NewTurns(Input):
    index: int = Field(ge=0, le=MAX_TURNS, description="Of the first of these turns, from 0.")
    turns: list[NewTurn] = Field(min_length=1, max_length=1000)


class Correction(Input):
    speaker: Speaker | None = None
    text: Speech | None = None


class Codes(Input):
    codes: list[Short] = Field(max_length=32)


class Verdict(Input):
    useful: bool


class FlagClosure(Input):
    note: Annotated[str, StringConstraints(max_length=10_000, pattern=r"^\s*[^\s\x00][^\x00]*$")]


class AccountInfo(BaseModel):
    name: str
    role: Role
    closed_at: datetime | None = None
    email: str | None = None


class Secret(BaseModel):
    id: str
    token: str = Field(description="Shown once. Send it as `Authorization: Bearer TOKEN`.")


class TokenInfo(BaseModel):
    id: str
    purpose: str
    used_at: datetime


class SupervisionInfo(BaseModel):
    supervisor: str
    therapist: str
    until: datetime | None


class ConsentInfo(BaseModel):
    granted: bool
    recorded_by: str | None
    recorded_at: datetime


class ClientInfo(BaseModel):
    id: str
    reference: str | None
    therapist: str | None
    supervisors: list[str] = Field(description="Besides those who supervise the therapist.")
    legal_hold: bool
    names: list[str] = Field(description="Hidden in exports. Empty to an administrator.")
    consent: dict[Purpose, ConsentInfo]


class AudioInfo(BaseModel):
    state: Literal["receiving", "transcribing", "done", "failed"]
    error: str | None
    seconds: float = Field(description="Its length so far, or 0 while that is unknown.")
    transcribed: float = Field(description="In seconds.")
    kept: bool = Field(description="It can be played.")


class SessionInfo(BaseModel):
    id: str
    client_id: str
    client: str | None
    therapist: str | None
    condition: str | None
    emphasis: Scale | None
    number: int | None
    date: datetime | None
    ended_at: datetime | None
    turns: int
    finished: int = Field(description="Every turn before this index has all its results.")
    model_version: str
    reanalysing: bool
    open_flag: bool | None = Field(description="On the client, in any session. Null to a service.")
    archive: bool
    active_at: datetime = Field(description="When it last changed.")
    waiting_since: datetime | None = Field(description="Of its oldest unfinished turn.")
    halted: bool = Field(description="The client withdrew consent to analysis.")
    audio: AudioInfo | None
    unreliable: list[str] = Field(description="Why its scores should not be relied on.")
    notes: list[str] = Field(description="What its file's reader decided. Empty to a service.")


class Stored(BaseModel):
    turns: int = Field(description="How many the session now holds, which is the next index.")
    notes: list[str] = []


class TurnPage(BaseModel):
    model_version: str
    turns: list[TurnResult]
    next: int | None = Field(description="The offset of the next page.")


class Update(BaseModel):
    """One WebSocket message. A turn replaces any earlier one with its index."""

    cursor: str = Field(description="Reconnect with this to miss nothing.")
    session: SessionInfo
    turns: list[TurnResult]


class Received(BaseModel):
    received: int = Field(description="The bytes of sound that are stored. Go on from there.")


class FlagInfo(BaseModel):
    session: str
    index: int
    text: str
    raised_at: datetime
    closed_at: datetime | None
    closed_by: str | None
    note: str | None
    raised_by: str | None
    acknowledged_by: str | None


class Reanalysis(BaseModel):
    model_version: str
    remaining: int = Field(description="Sessions that do not show this bundle's results yet.")


class Resent(BaseModel):
    turns: int
