"""A session's alliance: on each scale, the balance of its signs of alliance and of strain.

    scale = sum(scores) / (sum(|scores|) + DOUBT * turns of substance)

A plain mean would rise with the length of the turns, since a longer turn holds more signs, and
fall with every "mm-hm". A balance is the same for a session said twice over, and the second term
keeps a session with only faint signs near zero.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sessionlens_common.codes import SCALES, SPEAKERS
from sessionlens_common.results import SessionAlliance, TurnResult

DOUBT = 0.1
FULL_TURN = 6  # words; a shorter turn counts in proportion, and a single word not at all
FEWEST_TURNS = 3  # of substance, from each speaker
WIDEST_INTERVAL = 0.8
STRETCH = 4  # neighbouring turns are alike, so the error is taken over stretches of this many
DRIVERS = 3
FAINT = 0.1  # a turn that scores less did not drive anything

Array = NDArray[np.float64]


def session_alliance(turns: Sequence[TurnResult]) -> SessionAlliance:
    scored = [turn for turn in turns if turn.alliance]
    values = np.array([[getattr(t.alliance, s) for s in SCALES] for t in scored]).reshape(-1, 3)
    substance = np.array([_substance(turn.text) for turn in scored])
    # A bare "fine" can be a clear sign, but thousands of faint "yeah"s must not add up to one.
    counted = np.maximum(substance, np.abs(values).max(1) >= FAINT)[:, None]
    signs, mass = counted * values, counted * (np.abs(values) + DOUBT)
    total = np.maximum(mass.sum(0), 1e-9)
    scales = signs.sum(0) / total
    overall = float(scales.mean())
    margin = _margin(((signs - scales * mass) / total).mean(1), float(counted.sum()))
    low, high = max(-1.0, overall - margin), min(1.0, overall + margin)
    said = [substance[[turn.speaker == who for turn in scored]].sum() for who in SPEAKERS]
    task, bond, goal = scales.round(4).tolist()
    return SessionAlliance(
        task=task,
        bond=bond,
        goal=goal,
        overall=round(overall, 4),
        interval=(round(low, 4), round(high, 4)),
        too_little_to_tell=bool(min(said) < FEWEST_TURNS or high - low > WIDEST_INTERVAL),
        drivers={scale: _drivers(scored, values[:, at]) for at, scale in enumerate(SCALES)},
    )


def _substance(text: str) -> float:
    words = len(text.split(maxsplit=FULL_TURN))
    return max(0.0, min(1.0, (words - 1) / (FULL_TURN - 1)))


def _margin(residuals: Array, turns: float) -> float:
    """Half of a 95% interval for a ratio, by the delta method. A few turns that happen to agree
    prove little, so one imagined turn of each sign adds its share to the variance."""
    if not turns:
        return 1.0
    stretches = np.add.reduceat(residuals, np.arange(0, len(residuals), STRETCH))
    return 1.96 * float(np.sqrt((stretches**2).sum() + 2 / turns**2))


def _drivers(turns: Sequence[TurnResult], scores: Array) -> list[int]:
    strongest = np.argsort(-np.abs(scores), kind="stable")[:DRIVERS]
    return [turns[at].index for at in strongest if abs(scores[at]) >= FAINT]
