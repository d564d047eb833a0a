"""The few turns that a supervisor should read first."""

from collections.abc import Sequence

from sessionlens_common.codes import RISK, RUPTURES
from sessionlens_common.results import Moment, RiskEpisode, Rupture, TurnResult

MOST_RUPTURES = 3
CLEAR_STRENGTH = 0.5


def moments(
    turns: Sequence[TurnResult], risks: Sequence[RiskEpisode], ruptures: Sequence[Rupture]
) -> list[Moment]:
    """Most urgent first. Nothing that bears on safety is ever left out for brevity."""
    marked = {turn.index for turn in turns if RISK in (turn.person_codes or ())}
    risk = {t.index: 1 if t.index in marked else t.probabilities.get(RISK, 0) for t in turns}
    found = []
    for episode in risks:
        # Its first turn can be a false alarm, which would hide the disclosure behind it.
        clearest = max(episode.turns, key=risk.__getitem__)
        several = f", the clearest of {len(episode.turns)} turns" if len(episode.turns) > 1 else ""
        reason = f"Possible risk language ({risk[clearest]:.0%}){several}"
        if clearest in marked:
            reason = "Marked as a risk by a clinician"
        found.append(Moment(index=clearest, kind="risk", reason=reason))
    found.sort(key=lambda moment: -risk[moment.index])
    found += [
        Moment(index=turn.index, kind="not-screened", reason="Could not be screened for risk")
        for turn in turns
        if turn.status == "not-screened"
    ]
    worst = sorted(ruptures, key=lambda r: (r.repaired_at is not None, -len(r.turns)))
    for rupture in worst[:MOST_RUPTURES]:
        markers = " and ".join(RUPTURES[code] for code in rupture.markers)
        outcome = ", no repair seen" if rupture.repaired_at is None else ""
        reason = f"Possible rupture ({markers}){outcome}"
        found.append(Moment(index=rupture.turns[0], kind="rupture", reason=reason))
        if rupture.repaired_at is not None:
            found.append(Moment(index=rupture.repaired_at, kind="repair", reason="Sign of repair"))

    taken = {moment.index for moment in found}
    strengths = [
        (turn.alliance.task + turn.alliance.bond + turn.alliance.goal, turn.index)
        for turn in turns
        if turn.alliance and turn.speaker == "client" and turn.index not in taken
    ]
    strength, index = max(strengths, default=(0.0, 0))
    if strength >= CLEAR_STRENGTH:
        found.append(Moment(index=index, kind="strength", reason="Clearest sign of alliance"))
    return found
