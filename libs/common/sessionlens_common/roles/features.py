"""What the role model sees of a turn. Training and reading share this."""

import re
from itertools import pairwise

_TOKEN = re.compile(r"[a-z]+(?:'[a-z]+)?|\?")
_ENOUGH_CHARACTERS = 600


def features(text: str) -> set[str]:
    """The turn's words and pairs of words, with a mark for its beginning."""
    words = _TOKEN.findall(text[:_ENOUGH_CHARACTERS].lower().replace("’", "'"))
    return {*words, *map(" ".join, pairwise(["^", *words]))}


def feature_value(count: int) -> float:
    """The value of each of a turn's features, so that a long turn does not drown the rest."""
    return float(max(count, 1) ** -0.25)
