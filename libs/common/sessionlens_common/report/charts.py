"""The geometry of the report's charts. All share one axis: a unit for each turn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sessionlens_common.codes import NO_CODE, SCALES, SPEAKERS, SUBSCALES
from sessionlens_common.results import SessionResult, TurnResult
from sessionlens_common.wording import alliance_curves, plain

# Okabe and Ito's colours, which stay apart under colour blindness, with a violet for their black.
COLOURS = dict(
    zip(
        (*SUBSCALES, NO_CODE),
        "#8e6bd1 #d55e00 #cc79a7 #009e73 #e69f00 #0072b2 #56b4e9 #c9bc1f #9aa0a6".split(),  # noqa: SIM905
        strict=True,
    )
)
TOPIC_COLOUR = "#5f7d95"
POINTS = 200


@dataclass
class Strip:
    name: str
    colour: str
    share: float
    turns: list[TurnResult]


@dataclass
class Curves:
    extent: float  # the axis runs from minus this to plus this
    lines: dict[str, dict[str, str]]  # scale -> speaker -> SVG points, with y from -1 (top) to 1


def approach_strips(result: SessionResult) -> list[Strip]:
    return [
        Strip(plain(name), COLOURS[name], share, [t for t in result.turns if name in t.subscales])
        for name, share in result.summary.approach_mix.items()
    ]


def topic_strips(result: SessionResult) -> list[Strip]:
    return [
        Strip(
            name, TOPIC_COLOUR, share, [t for t in result.turns if t.topic and t.topic.name == name]
        )
        for name, share in result.summary.topics.items()
    ]


def curves(turns: Sequence[TurnResult]) -> Curves:
    at = np.linspace(0, max(0, len(turns) - 1), POINTS)
    by_speaker = {
        who: alliance_curves(own, at)
        for who in SPEAKERS
        if (own := [turn for turn in turns if turn.speaker == who and turn.alliance])
    }
    peak = max((float(np.abs(values).max()) for values in by_speaker.values()), default=0)
    extent = max(0.5, math.ceil(peak * 4) / 4)  # a floor, so that noise never fills the chart
    return Curves(
        extent,
        {
            scale: {
                who: " ".join(
                    f"{x + 0.5:.1f},{-y / extent:.3f}" for x, y in zip(at, values[row], strict=True)
                )
                for who, values in by_speaker.items()
            }
            for row, scale in enumerate(SCALES)
        },
    )


def ticks(length: int) -> list[int]:
    """Round turn numbers, at most eight of them."""
    step = next(s for e in range(9) for m in (1, 2, 5) if length / (s := m * 10**e) <= 8)
    return list(range(step, length + 1, step))
