"""What users are given: every analyser's output for a turn, and a session's summary."""

from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel

from sessionlens_common.codes import APPLIES_TO, RISK, Scale, Speaker, subscales
from sessionlens_common.outputs import Alliance, Recommendation, Topic, Withheld

Status = Literal["done", "pending", "not-screened", "incomplete"]


class TurnResult(BaseModel):
    index: int
    speaker: Speaker
    text: str
    start: float | None = None
    end: float | None = None
    status: Status = "done"
    codes: list[str] = []
    probabilities: dict[str, float] = {}
    person_codes: list[str] | None = None  # the latest that a person gave, beside the model's
    provisional: bool = False
    subscales: list[str] = []
    alliance: Alliance | None = None
    similarities: list[float] | None = None
    topic: Topic | None = None
    recommendation: Recommendation | None = None
    withheld: Withheld | None = None
    extra: dict[str, Any] = {}  # the outputs of analysers that a site has added


def as_corrected(turns: Iterable[TurnResult]) -> list[TurnResult]:
    """With a person's codes in place of the model's. Only closing its flag dismisses a risk."""

    def corrected(turn: TurnResult) -> TurnResult:
        if turn.person_codes is None:
            return turn
        kept = {*turn.person_codes, *({RISK} & {*turn.codes})}
        codes = [c for c in dict.fromkeys((*APPLIES_TO[turn.speaker], RISK)) if c in kept]
        approaches = subscales(codes) if turn.speaker == "therapist" else []
        return turn.model_copy(update={"codes": codes, "subscales": approaches})

    return list(map(corrected, turns))


class SessionAlliance(BaseModel):
    task: float
    bond: float
    goal: float
    overall: float
    interval: tuple[float, float]  # 95%, for overall
    too_little_to_tell: bool
    drivers: dict[Scale, list[int]]  # the turns that moved each scale most


class RiskEpisode(BaseModel):
    """Neighbouring flagged turns."""

    turns: list[int]


class Rupture(BaseModel):
    turns: list[int]
    markers: list[str]
    repaired_at: int | None


class Moment(BaseModel):
    """A turn worth a supervisor's look."""

    index: int
    kind: Literal["risk", "not-screened", "rupture", "repair", "strength"]
    reason: str


class Summary(BaseModel):
    alliance: SessionAlliance
    approach_mix: dict[str, float]  # share of therapist turns in each subscale
    talk_share: dict[Speaker, float]  # share of words
    topics: dict[str, float]  # share of the turns that have a topic
    risk_episodes: list[RiskEpisode]
    ruptures: list[Rupture]
    moments: list[Moment]


class SessionResult(BaseModel):
    id: str
    model_version: str
    notes: list[str] = []
    unreliable: list[str] = []
    summary: Summary
    turns: list[TurnResult]
