"""Events name a turn and never carry its words, so no topic can leak speech."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from sessionlens_common.outputs import Advice, Label, Scores, Tags

Lane = Literal["live", "bulk"]
LANES: tuple[Lane, ...] = get_args(Lane)

RECORDED = "turn.recorded"
DEAD = "turn.dead"


class TurnEvent(BaseModel):
    """Something happened to a turn. Keyed by session."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, allow_inf_nan=False)

    schema_version: Literal[1] = 1
    session: str = Field(pattern="^[0-9a-f]{32}$")
    index: int = Field(ge=0, lt=2**30)
    revision: int = Field(ge=0, lt=2**30)
    bundle: str = Field(pattern="^[0-9a-f]{12}$")
    time: float = Field(description="When this revision was queued, in Unix seconds.")


class DeadLetter(BaseModel):
    """Work that a service gave up on. A malformed message is never copied here."""

    schema_version: Literal[1] = 1
    service: str
    error: str = Field(description="The error's type. Its message could quote speech.")
    event: TurnEvent | None


@dataclass(frozen=True)
class Step:
    """One analysis of a turn: the service that does it, what it stores, and what it announces."""

    service: str
    output: type[BaseModel]
    announces: str


TAGGING = Step("multi-tagger", Tags, "turn.tagged")
SCORING = Step("alliance-scorer", Scores, "turn.scored")
LABELING = Step("topic-labeler", Label, "turn.labeled")
ADVISING = Step("policy-recommender", Advice, "turn.advised")


def topic(name: str, lane: Lane) -> str:
    """Bulk work has topics of its own, so that it never queues in front of a live session."""
    return name if lane == "live" else f"{name}.bulk"


def topics(steps: Iterable[Step]) -> list[str]:
    names = [RECORDED, *(step.announces for step in steps)]
    return [*(topic(name, lane) for name in names for lane in LANES), DEAD]
