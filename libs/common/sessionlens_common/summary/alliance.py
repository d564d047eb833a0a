"""A session's alliance, from its turns'."""

from collections.abc import Sequence

import numpy as np

from sessionlens_common.codes import SCALES
from sessionlens_common.results import SessionAlliance, TurnResult


def session_alliance(turns: Sequence[TurnResult]) -> SessionAlliance:
    scored = [(turn.index, turn.alliance) for turn in turns if turn.alliance]
    values = np.array([[a.task, a.bond, a.goal] for _, a in scored] or [[0.0] * 3])
    task, bond, goal = values.mean(0).tolist()
    overall = (task + bond + goal) / 3
    margin = 1.96 * float(values.mean(1).std()) / len(values) ** 0.5
    return SessionAlliance(
        task=task,
        bond=bond,
        goal=goal,
        overall=overall,
        interval=(overall - margin, overall + margin),
        too_little_to_tell=len(scored) < 10,
        drivers={
            scale: [i for i, _ in sorted(scored, key=lambda s: -abs(getattr(s[1], scale)))[:3]]
            for scale in SCALES
        },
    )
