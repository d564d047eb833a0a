"""Runs of turns that belong together: disclosures of risk, and ruptures."""

from collections.abc import Collection, Sequence

from sessionlens_common.codes import RISK, RUPTURES
from sessionlens_common.results import RiskEpisode, Rupture, TurnResult

EPISODE_GAP = 4


def risk_episodes(turns: Sequence[TurnResult]) -> list[RiskEpisode]:
    return [RiskEpisode(turns=[t.index for t in run]) for run in _runs(turns, {RISK})]


def ruptures(turns: Sequence[TurnResult]) -> list[Rupture]:
    return [
        Rupture(
            turns=[t.index for t in run],
            markers=[code for code in RUPTURES if any(code in t.codes for t in run)],
            repaired_at=None,
        )
        for run in _runs(turns, RUPTURES)
    ]


def _runs(turns: Sequence[TurnResult], codes: Collection[str]) -> list[list[TurnResult]]:
    runs: list[list[TurnResult]] = []
    for turn in turns:
        if any(code in codes for code in turn.codes):
            if runs and turn.index - runs[-1][-1].index <= EPISODE_GAP:
                runs[-1].append(turn)
            else:
                runs.append([turn])
    return runs
