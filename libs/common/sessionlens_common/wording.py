"""Words and curves that the terminal summary and the report share."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sessionlens_common.codes import SCALES
from sessionlens_common.results import TurnResult

CAUTION = (
    "These are a model's readings, not a clinical judgement. No safety flag does not mean no risk."
)
WITHHELD = {
    "safety-flag": "No suggestion until a clinician has cleared the safety flag.",
    "not-screened": "No suggestion, because a turn could not be screened for risk.",
    "no-policy": "No suggestion, because no policy in this bundle passed its checks.",
    "switched-off": "Suggestions are switched off at this site.",
    "until-the-end": "Scores and suggestions appear once the session has ended.",
}


def plain(subscale: str) -> str:
    return {"no-code": "No code", "common-factors": "Common factors"}.get(
        subscale, subscale.capitalize()
    )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def signed(score: float) -> str:
    """An alliance score. One that rounds to zero has no minus."""
    return f"{score:+z.2f}"


def place(turn: TurnResult) -> str:
    """People count turns from 1."""
    if turn.start is None:
        return f"turn {turn.index + 1}"
    minutes, seconds = divmod(int(turn.start), 60)
    return f"turn {turn.index + 1}, {minutes}:{seconds:02}"


def alliance_curves(turns: Sequence[TurnResult], at: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each scale's local average around the turn indexes `at`: a row a scale, NaN if unscored."""
    scored = [turn for turn in turns if turn.alliance]
    if not scored:
        return np.full((len(SCALES), len(at)), np.nan)
    values = np.array([[getattr(turn.alliance, scale) for turn in scored] for scale in SCALES])
    distance = np.array([turn.index for turn in scored])[:, None] - at
    weights = np.exp(-0.5 * (distance / max(2.0, float(at[-1]) / 40)) ** 2) + 1e-12
    curves: NDArray[np.float64] = values @ weights / weights.sum(0)
    return curves
