"""A session as it comes in: who said what, and when."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from sessionlens_common.codes import Speaker

MAX_TURNS = 20_000
MAX_TURN_CHARACTERS = 100_000


class Rating(BaseModel):
    """A therapist's verdict on the suggestion that followed a client turn."""

    topic: int
    useful: bool


class Turn(BaseModel):
    """One speaker's uninterrupted speech. A corpus may add fields of its own."""

    model_config = ConfigDict(extra="allow", hide_input_in_errors=True, allow_inf_nan=False)

    speaker: Speaker
    text: str = Field(max_length=MAX_TURN_CHARACTERS)
    start: float | None = None
    end: float | None = None
    codes: list[str] | None = None  # labels to train or evaluate on; analysis ignores them
    unjudged: list[str] = []  # codes whose absence from `codes` says nothing
    rating: Rating | None = None


class Transcript(BaseModel):
    """One session. A corpus may add fields of its own."""

    model_config = ConfigDict(extra="allow", hide_input_in_errors=True, coerce_numbers_to_str=True)

    id: str = ""
    client: str | None = None
    therapist: str | None = None
    number: int | None = None
    condition: str | None = None
    date: datetime | None = None
    turns: list[Turn] = Field(max_length=MAX_TURNS)
    notes: list[str] = []  # what the reader decided or left out, for the user to check
    unreliable: list[str] = []  # why a recording's scores should not be relied on
