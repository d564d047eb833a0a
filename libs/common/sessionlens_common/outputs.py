"""What each analyser works out for one turn. These are stored, as JSON, one row each."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from sessionlens_common.codes import Scale

Withheld = Literal["safety-flag", "not-screened", "no-policy", "switched-off", "until-the-end"]


class Tags(BaseModel):
    """The encoder's reading of a turn."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    codes: list[str]
    probabilities: dict[str, float]
    provisional: bool = False  # it wants a later turn that has not been said yet
    invites: bool = False  # it asks about risk, so the next turn is reread whatever it says
    packed_vector: bytes = b""  # float16

    @property
    def vector(self) -> NDArray[np.float32]:
        return np.frombuffer(self.packed_vector, np.float16).astype(np.float32)


class Alliance(BaseModel):
    """Bordin's three scales, each from -1 to 1."""

    task: float
    bond: float
    goal: float


class Scores(BaseModel):
    alliance: Alliance
    similarities: list[float] | None = None  # to each inventory statement, where one is used


class Topic(BaseModel):
    """A topic's id means something only within its bundle."""

    id: int
    name: str


class Label(BaseModel):
    topic: Topic | None


class Recommendation(BaseModel):
    topic: Topic
    alternatives: list[Topic]  # best first
    policy: str
    emphasis: Scale | None = None
    example: str | None = None


class Advice(BaseModel):
    recommendation: Recommendation | None = None
    withheld: Withheld | None = None
