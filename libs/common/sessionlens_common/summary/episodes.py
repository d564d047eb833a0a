"""Runs of turns that belong together: disclosures of risk, and ruptures."""

from bisect import bisect_right
from collections.abc import Collection, Sequence

from sessionlens_common.codes import RISK, RUPTURES
from sessionlens_common.results import RiskEpisode, Rupture, TurnResult

EPISODE_GAP = 4  # marked turns this close together are one episode
REPAIR_REACH = 20  # turns; a good moment later than this is no answer to the rupture
REENGAGED = frozenset({"T+", "B+", "G+"})
STRAINED = frozenset({"T-", "B-", "G-"})


def risk_episodes(turns: Sequence[TurnResult]) -> list[RiskEpisode]:
    """Whoever the turn is labelled as: speakers can be mixed up."""
    return [RiskEpisode(turns=[t.index for t in run]) for run in _runs(turns, {RISK})]


def ruptures(turns: Sequence[TurnResult]) -> list[Rupture]:
    """Only the client can show a repair: a therapist's apology is an attempt at one."""
    reengaged = [turn.index for turn in turns if _reengages(turn)]
    runs = _runs(turns, RUPTURES)
    found = []
    for at, run in enumerate(runs):
        end = run[-1].index
        limit = end + REPAIR_REACH
        if at + 1 < len(runs):
            limit = min(limit, runs[at + 1][0].index)
        first = bisect_right(reengaged, end)
        repaired = first < len(reengaged) and reengaged[first] <= limit
        found.append(
            Rupture(
                turns=[turn.index for turn in run],
                markers=[code for code in RUPTURES if any(code in turn.codes for turn in run)],
                repaired_at=reengaged[first] if repaired else None,
            )
        )
    return found


def _reengages(turn: TurnResult) -> bool:
    codes = set(turn.codes)
    return (
        turn.speaker == "client" and bool(codes & REENGAGED) and not codes & {*STRAINED, *RUPTURES}
    )


def _runs(turns: Sequence[TurnResult], codes: Collection[str]) -> list[list[TurnResult]]:
    runs: list[list[TurnResult]] = []
    for turn in turns:
        if any(code in codes for code in turn.codes):
            if runs and turn.index - runs[-1][-1].index <= EPISODE_GAP:
                runs[-1].append(turn)
            else:
                runs.append([turn])
    return runs
