"""The JSON files in the bundle's encoder, tagger and safety parts. The trainer writes them."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from sessionlens_common.codes import APPLIES_TO, RISK, SIGNALS, SPEAKERS, Speaker

Context = Literal["none", "risk-question", "previous-client", "therapist-both-sides"]

ANY_CODE = "any"  # the tagging paper's binary task: does the turn deserve a code at all?
RISK_NEXT = "R-next"  # the turn invites a disclosure, as a question about suicide does


def head(code: str, speaker: Speaker) -> str:
    """A signal means different things from the two chairs, so each has its own output."""
    return f"{speaker}:{code}" if code in SIGNALS else code


ENCODER_HEADS = (
    *(head(code, who) for who in SPEAKERS for code in APPLIES_TO[who] if code != RISK),
    RISK,
    RISK_NEXT,
)


class Spec(BaseModel):
    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls.model_validate_json((folder / cls._file()).read_bytes())

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / self._file()).write_text(self.model_dump_json(indent=1), encoding="utf-8")

    @classmethod
    def _file(cls) -> str:
        return f"{cls.__name__.removesuffix('Spec').lower()}.json"


class NetworkSpec(Spec):
    heads: list[str]
    window: int  # tokens of the turn that one pass reads
    context: Context = "none"
    context_window: int = 0  # tokens of each neighbour


class Decision(BaseModel):
    """Platt scaling of a head's logit, and the probability at which its code is given."""

    scale: float = 1.0
    shift: float = 0.0
    threshold: float = 0.5


class EncoderSpec(Spec):
    decisions: dict[str, Decision]


class TaggerSpec(Spec):
    """Where the interventions come from: these sub-folders' networks, or else the encoder."""

    networks: list[str] = []


class SafetySpec(Spec):
    """The second reader, and the encoder probabilities at which it is asked."""

    suspicion: float
    invitation: float
    encoder_weight: float  # how much the encoder's logit adds to the second reader's
    decision: Decision
