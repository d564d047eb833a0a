"""Sessions as a decision process.

A decision is a client turn that the therapist answers with a topic, which is the action. An
answer without one ("mm-hm") decides nothing. The reward is the client's mean alliance from
then until the next decision.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sessionlens_common.codes import SCALES
from sessionlens_policy.part import POOLED, Reward, condition_key
from sessionlens_policy.state import FRAME, Floats, Level, state
from sessionlens_trainer.policy.sessions import Session

Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]

# What a suggestion is judged by: the reward of this exchange and the next two.
HORIZON = 3
DISCOUNT = 0.8


@dataclass(frozen=True)
class Decisions:
    """A row a decision; a session's rows are together and in order."""

    session: Ints
    turn: Ints
    action: Ints
    alliance: Floats  # rows x scales
    client: Ints  # a session that names no client counts as a client of its own
    condition: NDArray[np.str_]

    def __len__(self) -> int:
        return len(self.action)

    def of(self, condition: str) -> Mask:
        return np.isin(self.condition, condition) | (condition == POOLED)

    def rewards(self, reward: Reward, mix: Sequence[float]) -> Floats:
        if reward != "overall":
            return self.alliance[:, SCALES.index(reward)]
        weights = np.array(mix, np.float32)
        mixed: Floats = self.alliance @ (weights / weights.sum())
        return mixed

    def later(self, steps: int) -> tuple[Ints, Mask]:
        """The row that many decisions on, and whether the session lasts until then."""
        wanted = np.arange(len(self)) + steps
        rows = np.minimum(wanted, len(self) - 1)
        return rows, (rows == wanted) & (self.session[rows] == self.session)

    def returns(self, rewards: Floats, steps: int = HORIZON, discount: float = DISCOUNT) -> Floats:
        total = np.zeros(len(self), np.float32)
        for step in range(steps):
            rows, lasts = self.later(step)
            total += discount**step * rewards[rows] * lasts
        return total


def decisions(sessions: Sequence[Session]) -> Decisions:
    rows = [(at, *found) for at, session in enumerate(sessions) for found in _decided(session)]
    session = np.array([row[0] for row in rows], np.intp)
    seen: dict[str | int, int] = {}
    clients = [seen.setdefault(s.setting.client or at, len(seen)) for at, s in enumerate(sessions)]
    return Decisions(
        session=session,
        turn=np.array([row[1] for row in rows], np.intp),
        action=np.array([row[2] for row in rows], np.intp),
        alliance=np.array([row[3] for row in rows], np.float32).reshape(-1, len(SCALES)),
        client=np.array(clients, np.intp)[session],
        condition=np.array([condition_key(s.setting.condition) for s in sessions], str)[session],
    )


def _decided(session: Session) -> list[tuple[int, int, list[float]]]:
    turns = session.turns
    chosen = [
        (at, answer.topic)
        for at, (turn, answer) in enumerate(pairwise(turns))
        if turn.by_client and not answer.by_client and answer.topic is not None
    ]
    found = []
    for (at, topic), (until, _) in pairwise([*chosen, (len(turns), 0)]):
        heard = [turn.alliance for turn in turns[at + 1 : until + 1] if turn.by_client]
        if heard:
            found.append(
                (at, topic, [sum(scale) / len(heard) for scale in zip(*heard, strict=True)])
            )
    return found


@dataclass(frozen=True)
class Viewer:
    """Gives the state at any client turn, with the code that serving uses."""

    sessions: Sequence[Session]
    level: Level
    topics: int
    vector_size: int
    profiles: Floats  # a row a session

    def states(self, session: Ints, turn: Ints) -> Floats:
        return np.array([self._state(*place) for place in zip(session, turn, strict=True)])

    def _state(self, session: int, turn: int) -> Floats:
        frame = self.sessions[session].turns[max(0, turn + 1 - FRAME) : turn + 1]
        return state(frame, self.level, self.topics, self.vector_size, self.profiles[session])
