"""Which of two people talks like the therapist."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean

from sessionlens_common.roles.features import feature_value, features

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
CLEAR_LEAD = 2.0  # below this it is too close to call
_ENOUGH_TURNS = 100


@cache
def _shipped_weights() -> dict[str, float]:
    weights: dict[str, float] = json.loads(WEIGHTS_FILE.read_bytes())
    return weights


def lead(
    one: Sequence[str], other: Sequence[str], weights: Mapping[str, float] | None = None
) -> float:
    """How much more like a therapist's the first turns are: a z-like score, free of order."""
    table = _shipped_weights() if weights is None else weights

    def log_odds(text: str) -> float:
        found = features(text)
        return sum(table.get(feature, 0.0) for feature in found) * feature_value(len(found))

    a, b = (
        [log_odds(text) for text in turns[:: len(turns) // _ENOUGH_TURNS + 1]]
        for turns in (one, other)
    )
    return float((fmean(a) - fmean(b)) / (1 / len(a) + 1 / len(b)) ** 0.5)
