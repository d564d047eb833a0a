"""Session alliance against outside ratings and against length, and sentences against opposites."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.stats import spearmanr

from sessionlens_common.codes import Scale
from sessionlens_common.summary.alliance import session_alliance
from sessionlens_trainer.corpus import is_session
from sessionlens_trainer.evaluation.predict import Analysed, by_field
from sessionlens_trainer.evaluation.tables import Table, bootstrap, figure, proportion

# A record's field, with its good values and its poor ones.
RATINGS = {
    "empathy": (("4", "5"), ("1", "2")),
    "quality": (("high",), ("low",)),
    "alliance": (("strong",), ("weak", "poor", "strained")),
}
SIGNAL_SCALES: dict[str, Scale] = {"T": "task", "B": "bond", "G": "goal"}


def ratings(analysed: Sequence[Analysed]) -> Table:
    table = {}
    for name, sides in RATINGS.items():
        rated = by_field(analysed, name)
        good, poor = ([one for value in side for one in rated.get(value, [])] for side in sides)
        if good and poor:
            high, low = _describe(good), _describe(poor)
            table[name] = {
                "good": len(good),
                "poor": len(poor),
                "AUC": figure(auc(high[:, 0], low[:, 0])),
                "95% interval": bootstrap(auc, high[:, 0], low[:, 0]),
                "AUC of words per turn": figure(auc(high[:, 2], low[:, 2])),
            }
    return table


def lengths(analysed: Sequence[Analysed]) -> Table:
    """Spearman correlations, which should be small."""
    table = {}
    for name, own in by_field([a for a in analysed if is_session(a.record)], "file").items():
        overall, turns, words, unsure = _describe(own).T
        if len(own) >= 5:
            table[name] = {
                "sessions": len(own),
                "with turns": _correlation(overall, turns),
                "with words per turn": _correlation(overall, words),
                "too little to tell": figure(unsure.mean()),
            }
    return table


def opposites(analysed: Sequence[Analysed]) -> Table:
    """Records of one `group` whose last turns carry the two signs of one signal."""
    right: dict[str, list[bool]] = {scale: [] for scale in SIGNAL_SCALES.values()}
    for members in by_field(analysed, "group").values():
        for letter, scale in SIGNAL_SCALES.items():
            good, poor = (_scores(members, letter + sign, scale) for sign in "+-")
            right[scale] += [high > low for high in good for low in poor]
    right["all"] = [ordered for own in right.values() for ordered in own]
    return {name: proportion(sum(own), len(own)) for name, own in right.items() if own}


def auc(good: NDArray[np.float64], poor: NDArray[np.float64]) -> float:
    """The chance that a good session outscores a poor one."""
    return float(np.sign(good[:, None] - poor).mean() + 1) / 2


def _scores(members: Sequence[Analysed], code: str, scale: Scale) -> list[float]:
    return [
        getattr(one.turns[-1].alliance, scale)
        for one in members
        if one.turns and code in (one.record.turns[-1].codes or ())
    ]


def _describe(sessions: Sequence[Analysed]) -> NDArray[np.float64]:
    rows = []
    for one in sessions:
        alliance = session_alliance(one.turns)
        words = sum(len(turn.text.split()) for turn in one.turns) / max(1, len(one.turns))
        rows.append((alliance.overall, len(one.turns), words, alliance.too_little_to_tell))
    return np.array(rows)


def _correlation(first: NDArray[np.float64], second: NDArray[np.float64]) -> float | None:
    return figure(spearmanr(first, second).statistic) if np.ptp(first) and np.ptp(second) else None
